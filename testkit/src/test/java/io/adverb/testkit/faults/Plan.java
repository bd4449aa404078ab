package io.adverb.testkit.faults;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Random requests in one direction, and what each should do if all run once and in order. The atomics all work on the
 * responder's first word, so one that runs twice or out of turn shows in every later result.
 */
final class Plan {
    final List<Step> steps = new ArrayList<>();
    int localBytes;
    int remoteBytes = Long.BYTES;

    private final RandomGenerator random;
    private final int mtuBytes;
    private long word;

    Plan(RandomGenerator random, int mtuBytes, int sendDepth) {
        this.random = random;
        this.mtuBytes = mtuBytes;
        List<Step.Verb> verbs = new ArrayList<>(List.of(Step.Verb.values()));
        Collections.shuffle(verbs, random);
        // Some runs keep to a few verbs, to reach long runs of each.
        verbs = verbs.subList(0, Math.min(verbs.size(), random.nextInt(1, 10)));
        double signalRate = Weather.oneOf(random, List.of(1.0, 0.5, 0.1));
        int count = random.nextInt(1, random.nextInt(8) == 0 ? 60 : 16);
        int unsignalledRun = 0;
        for (int id = 0; id < count; id++) {
            Step step = draw(id, Weather.oneOf(random, verbs));
            step.signalled = id == count - 1 || unsignalledRun == sendDepth - 1 || random.nextDouble() < signalRate;
            unsignalledRun = step.signalled ? 0 : unsignalledRun + 1;
            steps.add(step);
        }
    }

    private Step draw(int id, Step.Verb verb) {
        Step step = new Step(id);
        step.verb = verb;
        step.fenced = random.nextInt(8) == 0;
        switch (verb) {
            case SEND, WRITE, READ -> drawTransfer(step);
            default -> drawAtomic(step);
        }
        step.wordAfter = word;
        return step;
    }

    private void drawTransfer(Step step) {
        boolean message = step.verb != Step.Verb.READ;
        step.immediate = message && random.nextInt(3) == 0;
        if (message && !steps.isEmpty() && steps.getLast().verb == Step.Verb.READ && random.nextBoolean()) {
            // Passes on what the read before it brings, which only a fence makes right.
            step.fenced = true;
            step.bytes = steps.getLast().bytes;
            step.local = steps.getLast().local;
        } else {
            step.bytes = Weather.noise(random, drawLength());
            step.inline = message && step.length() <= Step.INLINE_BYTES && random.nextBoolean();
            step.local = cut(localBytes, step.length(), random.nextInt(Step.MOST_PIECES) + 1);
            localBytes += step.length() + Step.MOST_PIECES;
        }
        boolean send = step.verb == Step.Verb.SEND;
        int room = step.length() + (send && random.nextBoolean() ? random.nextInt(100) : 0);
        step.remote = cut(remoteBytes, room, send ? random.nextInt(Step.MOST_PIECES) + 1 : 1);
        remoteBytes += room + Step.MOST_PIECES;
    }

    private void drawAtomic(Step step) {
        step.bytes = MemorySegment.ofArray(new long[] {word});
        step.operand = random.nextLong();
        step.expected = random.nextInt(4) == 0 ? ~word : word;
        step.local = List.of(new Step.Piece(localBytes, Long.BYTES));
        step.remote = List.of(new Step.Piece(0, Long.BYTES));
        localBytes += Long.BYTES + 1;
        word = switch (step.verb) {
            case FETCH_AND_ADD -> word + step.operand;
            case COMPARE_AND_SWAP -> step.expected == word ? step.operand : word;
            default -> step.operand;
        };
    }

    private int drawLength() {
        if (random.nextInt(100) == 0) {
            // Longer than a burst, and than the part in which a read is asked for.
            return random.nextInt(64 << 10, 140 << 10);
        }
        return switch (random.nextInt(40)) {
            case 0, 1, 2 -> 0;
            case 3, 4, 5, 6, 7, 8, 9, 10 -> random.nextInt(1, 4) * mtuBytes + random.nextInt(-1, 2);
            default -> random.nextInt(1, random.nextBoolean() ? 100 : 6 * mtuBytes);
        };
    }

    /** Cuts a length into pieces, some empty, which lie out of order with a byte between them. */
    private List<Step.Piece> cut(int start, int length, int count) {
        List<Step.Piece> pieces = new ArrayList<>();
        for (int left = length, at = start; pieces.size() < count; ) {
            int part = pieces.size() == count - 1 ? left : random.nextInt(left + 1);
            pieces.add(new Step.Piece(at, part));
            at += part + 1;
            left -= part;
        }
        Collections.shuffle(pieces, random);
        return pieces;
    }
}

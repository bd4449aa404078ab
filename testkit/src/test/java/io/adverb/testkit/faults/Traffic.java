package io.adverb.testkit.faults;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.Region;
import io.adverb.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Carries out a {@link Plan} from one queue pair to another, and checks everything that the two programs can see. */
final class Traffic {
    private static final int MOST_BATCHED = 8;

    private final RandomGenerator random;
    private final List<Step> steps;
    private final List<Step> receiving;
    private final QueuePair requester;
    private final QueuePair responder;
    private final Region local;
    private final Region remote;
    private final Batch batch = new Batch();

    /** The steps whose receive succeeded and whose bytes have since been wiped, so that a repeat would show. */
    private final Set<Step> consumed = new HashSet<>();

    private int posted;
    private int completed;
    private int succeeded;
    private int receivesPosted;
    private int receivesCompleted;
    private boolean sendFailed;
    private boolean receiveFailed;

    Traffic(RandomGenerator random, QueuePair requester, QueuePair responder) {
        this.random = random;
        this.requester = requester;
        this.responder = responder;
        Plan plan = new Plan(random, requester.query().pathMtuBytes(), requester.sendDepth());
        steps = plan.steps;
        receiving = steps.stream().filter(Step::usesReceive).toList();
        // Memory of the garbage collector's is far cheaper to free than a region's own.
        local = requester.domain().register(Arena.ofAuto().allocate(plan.localBytes));
        remote = responder
                .domain()
                .register(
                        Arena.ofAuto().allocate(plan.remoteBytes, Long.BYTES),
                        Access.REMOTE_READ,
                        Access.REMOTE_WRITE,
                        Access.REMOTE_ATOMIC);
        for (Step step : steps.reversed()) {
            if (step.verb == Step.Verb.READ) {
                step.scatter(remote.segment(), step.remote);
            }
            if (step.fetches()) {
                wipe(local.segment(), step.local);
            } else if (!step.inline) {
                step.scatter(local.segment(), step.local);
            }
        }
    }

    /** Posts and polls some of what can be, as a program with other things to do would. */
    void turn() {
        if (random.nextInt(3) == 0) {
            postReceives(random.nextInt(2 * MOST_BATCHED));
        }
        batch.clear();
        steps.stream()
                .skip(posted)
                .limit(random.nextInt(MOST_BATCHED))
                .forEach(step -> step.addTo(batch, local, remote.remote()));
        posted += requester.post(batch);
        requester.sendCompletions().poll(this::onSendCompletion, random.nextInt(1, 2 * MOST_BATCHED));
        responder.receiveCompletions().poll(this::onReceiveCompletion, random.nextInt(1, 2 * MOST_BATCHED));
    }

    boolean isDone() {
        return completed == steps.size();
    }

    boolean hasFailed() {
        return sendFailed || receiveFailed;
    }

    /** Returns a number that grows while the programs get somewhere. */
    int progress() {
        return posted + completed + receivesPosted + receivesCompleted;
    }

    /** Checks what is left once the network is quiet and both queue pairs are in the error state. */
    void checkEnd() {
        requester.sendCompletions().poll(this::onSendCompletion, Integer.MAX_VALUE);
        responder.receiveCompletions().poll(this::onReceiveCompletion, Integer.MAX_VALUE);
        assertThat(receivesCompleted).as("receives completed or flushed").isEqualTo(receivesPosted);
        assertThat(steps.subList(0, succeeded))
                .as("successes that used a receive")
                .filteredOn(Step::usesReceive)
                .allMatch(consumed::contains);
        boolean isAPrefix = IntStream.rangeClosed(succeeded, steps.size()).anyMatch(this::remoteMemoryIsAsAfter);
        assertThat(isAPrefix)
                .as("the responder's memory is as after the first %d requests or more, each run once", succeeded)
                .isTrue();
        MemorySegment expected = MemorySegment.ofArray(local.segment().toArray(JAVA_BYTE));
        steps.forEach(step -> wipe(expected, step.local));
        assertThat(expected.toArray(JAVA_BYTE))
                .as("the requester's bytes between its pieces")
                .isEqualTo(new byte[(int) expected.byteSize()]);
    }

    private void postReceives(int most) {
        batch.clear();
        for (Step step : receiving.subList(receivesPosted, Math.min(receiving.size(), receivesPosted + most))) {
            batch.receive(step.id);
            if (step.verb == Step.Verb.SEND) {
                step.remote.forEach(piece -> batch.and(remote, piece.offset(), piece.length()));
            }
        }
        receivesPosted += responder.post(batch);
    }

    private void onSendCompletion(Completion completion) {
        assertThat(completion.id()).as("the next id").isBetween((long) completed, posted - 1L);
        Step step = steps.get((int) completion.id());
        for (Step passedOver : steps.subList(completed, step.id)) {
            assertThat(passedOver.signalled || sendFailed)
                    .as("%s has no completion", passedOver)
                    .isFalse();
            onSuccess(passedOver);
        }
        completed = step.id + 1;
        assertThat(completion.operation().name()).isEqualTo(step.verb.name());
        if (completion.isSuccess()) {
            assertThat(step.signalled && !sendFailed)
                    .as("%s may succeed with a completion", step)
                    .isTrue();
            onSuccess(step);
        } else {
            assertThat(completion.status())
                    .as("%s", step)
                    .isIn(sendFailed ? Set.of(Status.FLUSHED) : Set.of(Status.FLUSHED, Status.RETRY_EXCEEDED));
            sendFailed = true;
        }
    }

    private void onSuccess(Step step) {
        succeeded++;
        if (step.fetches()) {
            assertThat(step.liesIn(local.segment(), step.local))
                    .as("%s brought the right bytes", step)
                    .isTrue();
        } else if (step.verb != Step.Verb.ATOMIC_WRITE) {
            assertThat(consumed.contains(step) || step.liesIn(remote.segment(), step.remote))
                    .as("%s has landed", step)
                    .isTrue();
        }
    }

    private void onReceiveCompletion(Completion completion) {
        Step step = receiving.get(receivesCompleted++);
        assertThat(completion.id()).as("the next receive").isEqualTo(step.id);
        if (!completion.isSuccess()) {
            assertThat(completion.status()).isEqualTo(Status.FLUSHED);
            receiveFailed = true;
            return;
        }
        assertThat(receiveFailed).as("a success after a flush").isFalse();
        assertThat(completion.operation())
                .isEqualTo(step.verb == Step.Verb.SEND ? Operation.RECEIVE : Operation.RECEIVE_WRITE);
        assertThat(completion.length()).as("%s", step).isEqualTo(step.length());
        assertThat(completion.hasImmediate() ? completion.immediate() : -1).isEqualTo(step.immediate ? step.id : -1);
        // Everything sent before it must be there too. Wiping it now shows any packet that is placed again.
        for (Step earlier : steps.subList(0, step.id + 1)) {
            if ((earlier.verb == Step.Verb.SEND || earlier.verb == Step.Verb.WRITE) && consumed.add(earlier)) {
                assertThat(earlier.liesIn(remote.segment(), earlier.remote))
                        .as("%s has landed by %s", earlier, step)
                        .isTrue();
                wipe(remote.segment(), earlier.remote);
            }
        }
    }

    /** Tells whether exactly so many steps have run. The one after them may have begun to land. */
    private boolean remoteMemoryIsAsAfter(int count) {
        MemorySegment expected = MemorySegment.ofArray(new byte[(int) remote.length()]);
        MemorySegment actual = MemorySegment.ofArray(remote.segment().toArray(JAVA_BYTE));
        expected.set(ValueLayout.JAVA_LONG_UNALIGNED, 0, count == 0 ? 0 : steps.get(count - 1).wordAfter);
        for (Step step : steps) {
            boolean message = step.verb == Step.Verb.SEND || step.verb == Step.Verb.WRITE;
            if (step.id >= count && consumed.contains(step)) {
                return false;
            } else if (step.verb == Step.Verb.READ || (message && step.id < count && !consumed.contains(step))) {
                step.scatter(expected, step.remote);
            } else if (message && step.id == count) {
                wipe(actual, step.remote);
            }
        }
        return actual.mismatch(expected) < 0;
    }

    private static void wipe(MemorySegment memory, List<Step.Piece> pieces) {
        pieces.forEach(piece -> memory.asSlice(piece.offset(), piece.length()).fill((byte) 0));
    }
}

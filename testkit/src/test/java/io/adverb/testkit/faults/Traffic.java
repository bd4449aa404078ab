package io.adverb.testkit.faults;

import static io.adverb.testkit.faults.SeededRun.check;

import io.adverb.Access;
import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.Region;
import io.adverb.Status;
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

    Traffic(SeededRun run, QueuePair requester, QueuePair responder) {
        this.requester = requester;
        this.responder = responder;
        random = run.random;
        Plan plan = new Plan(random, run.mtuBytes, requester.sendDepth());
        steps = plan.steps;
        receiving = steps.stream().filter(Step::usesReceive).toList();
        local = run.region(requester.domain(), plan.localBytes);
        remote = run.region(
                responder.domain(), plan.remoteBytes, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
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
        if (receivesPosted < receiving.size() && random.nextInt(3) == 0) {
            postReceives(random.nextInt(2 * MOST_BATCHED));
        }
        if (posted < steps.size()) {
            batch.clear();
            for (Step step : steps.subList(posted, Math.min(steps.size(), posted + random.nextInt(MOST_BATCHED)))) {
                step.addTo(batch, local, remote.remote());
            }
            posted += requester.post(batch);
        }
        requester.sendCompletions().poll(this::onSendCompletion, random.nextInt(1, 2 * MOST_BATCHED));
        responder.receiveCompletions().poll(this::onReceiveCompletion, random.nextInt(1, 2 * MOST_BATCHED));
    }

    boolean isDone() {
        return completed == steps.size();
    }

    boolean hasFailed() {
        return sendFailed || receiveFailed;
    }

    int failedRequests() {
        return completed - succeeded;
    }

    /** Returns a number that grows while the programs get somewhere. */
    int progress() {
        return posted + completed + receivesPosted + receivesCompleted;
    }

    /** Checks what is left once the network is quiet and both queue pairs are in the error state. */
    void checkEnd() {
        requester.sendCompletions().poll(this::onSendCompletion, Integer.MAX_VALUE);
        responder.receiveCompletions().poll(this::onReceiveCompletion, Integer.MAX_VALUE);
        check(receivesCompleted == receivesPosted, "every receive completes or is flushed");
        for (Step step : steps.subList(0, succeeded)) {
            check(!step.usesReceive() || consumed.contains(step), "a success has completed its receive", step);
        }
        check(
                IntStream.rangeClosed(succeeded, steps.size()).anyMatch(this::remoteMemoryIsAsAfter),
                "the responder's memory is as after the first so many requests or more, each run once",
                succeeded);
        steps.forEach(step -> wipe(local.segment(), step.local));
        check(
                local.segment().mismatch(MemorySegment.ofArray(new byte[(int) local.length()])) < 0,
                "the requester's bytes between its pieces are untouched");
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
        check(
                completion.id() >= completed && completion.id() < posted,
                "requests complete once and in order",
                completion);
        Step step = steps.get((int) completion.id());
        for (Step passedOver : steps.subList(completed, step.id)) {
            check(!passedOver.signalled && !sendFailed, "no completion is lost", passedOver);
            onSuccess(passedOver);
        }
        completed = step.id + 1;
        check(completion.operation().name().equals(step.verb.name()), "a completion names its verb", step, completion);
        if (completion.isSuccess()) {
            check(step.signalled && !sendFailed, "a success was signalled, and follows no failure", step);
            onSuccess(step);
        } else {
            Status status = completion.status();
            check(
                    status == Status.FLUSHED || (status == Status.RETRY_EXCEEDED && !sendFailed),
                    "only silence fails a request",
                    step,
                    status);
            sendFailed = true;
        }
    }

    private void onSuccess(Step step) {
        succeeded++;
        if (step.fetches()) {
            check(step.liesIn(local.segment(), step.local), "a success brought the right bytes", step);
        } else if (step.verb != Step.Verb.ATOMIC_WRITE) {
            check(consumed.contains(step) || step.liesIn(remote.segment(), step.remote), "a success has landed", step);
        }
    }

    private void onReceiveCompletion(Completion completion) {
        check(
                receivesCompleted < receivesPosted && completion.id() == receiving.get(receivesCompleted).id,
                "receives complete once and in order",
                completion);
        Step step = receiving.get(receivesCompleted++);
        if (!completion.isSuccess()) {
            check(completion.status() == Status.FLUSHED, "a receive fails only by a flush", completion);
            receiveFailed = true;
            return;
        }
        check(!receiveFailed, "no success follows a flush", step);
        check(
                completion.operation() == (step.verb == Step.Verb.SEND ? Operation.RECEIVE : Operation.RECEIVE_WRITE)
                        && completion.length() == step.length()
                        && (completion.hasImmediate() ? completion.immediate() : -1) == (step.immediate ? step.id : -1),
                "a receive describes its message",
                step,
                completion);
        // Everything sent before it must be there too. Wiping it now shows any packet that is placed again.
        for (Step earlier : steps.subList(0, step.id + 1)) {
            if ((earlier.verb == Step.Verb.SEND || earlier.verb == Step.Verb.WRITE) && consumed.add(earlier)) {
                check(
                        earlier.liesIn(remote.segment(), earlier.remote),
                        "a message has landed before a later one completes",
                        earlier,
                        step);
                wipe(remote.segment(), earlier.remote);
            }
        }
    }

    /** Tells whether exactly so many steps have run. The one after them may have begun to land. */
    private boolean remoteMemoryIsAsAfter(int count) {
        MemorySegment expected = MemorySegment.ofArray(new byte[(int) remote.length()]);
        MemorySegment actual = MemorySegment.ofArray(remote.segment().toArray(ValueLayout.JAVA_BYTE));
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

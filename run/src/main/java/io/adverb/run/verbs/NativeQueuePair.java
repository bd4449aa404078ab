package io.adverb.run.verbs;

import io.adverb.DeviceEvent;
import io.adverb.Limit;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.Status;
import io.adverb.abi.Rxe;
import io.adverb.abi.Rxe.SendWqe;
import io.adverb.abi.Rxe.Sge;
import io.adverb.run.verbs.ContextFile.SharedRing;
import io.adverb.soft.SoftDevice;
import io.adverb.soft.SoftDomain;
import io.adverb.soft.SoftQueuePair;
import io.adverb.spi.CompletionQueueDriver;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.QueuePairSpec;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A program's queue pair: its rings, and the adapter's queue pair that they feed. */
final class NativeQueuePair {
    /** What the program asked for, checked. */
    record Plan(
            QueuePair.Type type,
            SoftDomain domain,
            ProgramCompletionQueue sendCompletions,
            ProgramCompletionQueue receiveCompletions,
            @Nullable SharedQueue shared,
            int sendDepth,
            int receiveDepth,
            int maxSendPieces,
            int maxReceivePieces,
            int inlineBytes,
            boolean signalAll) {}

    private static final WorkRequest[] NO_REQUESTS = {};

    final Plan plan;
    final AsyncEvents events;
    final SoftQueuePair driver;
    final Set<InetAddress> groups = new HashSet<>();

    /** Whether it is in the data path's list of those with requests to fetch. */
    boolean listed;

    /** Its handle while programs may ring its doorbell by a store, and otherwise 0. */
    int doorbellHandle;

    private final Deque<Runnable> undo = new ArrayDeque<>();
    private final DataPath dataPath;
    private final SharedRing sharedSends;
    private final SendRing sends;
    private final @Nullable ReceiveRing receives;
    private final int inlineBytes;
    private boolean canSend;

    NativeQueuePair(SoftDevice device, DataPath dataPath, UverbsContext context, Plan plan, AsyncEvents events) {
        this.plan = plan;
        this.dataPath = dataPath;
        this.events = events;
        // Inline data lies where the scatter list would. As on rxe, it may use all of that room.
        inlineBytes = Math.max(plan.inlineBytes, plan.maxSendPieces * Sge.LAYOUT.size());
        try {
            sharedSends =
                    context.file.newRing(plan.sendDepth, SendWqe.LAYOUT.size() + Math.max(inlineBytes, Long.BYTES));
            undo.push(sharedSends::close);
            receives = plan.shared == null
                    ? new ReceiveRing(context.file, plan.receiveDepth, plan.maxReceivePieces)
                    : null;
            if (receives != null) {
                undo.push(receives::close);
            }
            SendDecoder decoder = new SendDecoder(sharedSends.ring(), plan.type, plan.maxSendPieces, context);
            sends = new SendRing(sharedSends.ring(), decoder, plan.sendCompletions, plan.signalAll);
            CompletionQueueDriver sendSink = device.createCompletionSink(this::onSent);
            undo.push(sendSink::close);
            CompletionQueueDriver receiveSink = device.createCompletionSink(this::onReceived);
            undo.push(receiveSink::close);
            int pieces = (int) device.limit(Limit.PIECES);
            driver = plan.domain.createQueuePair(
                    new QueuePairSpec(
                            plan.type,
                            sendSink,
                            receiveSink,
                            plan.shared == null ? null : plan.shared.driver,
                            SendRing.depthFor(sharedSends.ring()),
                            0,
                            pieces,
                            pieces,
                            inlineBytes),
                    this::onEvent);
            undo.push(driver::close);
        } catch (RuntimeException e) {
            undo.forEach(Runnable::run);
            throw e;
        }
        ReceiveRing own = receives;
        if (own != null) {
            // Flushing would never end if a program went on posting, but its completion queue does fill.
            driver.setReceiveSource(
                    request -> !plan.receiveCompletions.hasOverrun() && own.take(request, dataPath.staging));
        }
    }

    void describeRings(MemorySegment driverResponse) {
        sharedSends.describe(Rxe.CreateQpResp.SQ_MI.slice(driverResponse));
        if (receives != null) {
            receives.describe(Rxe.CreateQpResp.RQ_MI.slice(driverResponse));
        }
    }

    /** Writes the five words of {@code ibv_qp_cap}. */
    void describeCapacity(MemorySegment words) {
        words.copyFrom(MemorySegment.ofArray(new int[] {
            sharedSends.ring().capacity(),
            receives == null ? 0 : receives.capacity(),
            plan.maxSendPieces,
            plan.maxReceivePieces,
            inlineBytes
        }));
    }

    void modify(QueuePairAttributes change) {
        driver.modify(change);
        if (change.has(QueuePairAttributes.Name.STATE)) {
            canSend = change.state().compareTo(State.READY_TO_SEND) >= 0;
            if (change.state() == State.ERROR) {
                dataPath.watchFailed(this);
            } else if (change.state() == State.RESET) {
                dataPath.forgetFailed(this);
                dataPath.doorbells.withdraw(this);
                sends.clear();
                if (receives != null) {
                    receives.clear();
                }
            }
        }
    }

    /** Hears that the program has posted sends, and returns false, having dropped them, if the state forbids that. */
    boolean onDoorbell() {
        if (!canSend) {
            sends.clear();
            return false;
        }
        dataPath.fetchSoon(this);
        return true;
    }

    void fetch() {
        if (canSend) {
            sends.fetch(driver, dataPath.staging);
        }
    }

    /** Flushes the receives that have been posted since a failure. */
    void flushLateReceives() {
        if (receives != null && receives.size() > 0) {
            driver.postReceives(NO_REQUESTS, 0, 0);
        }
    }

    private void onEvent(DeviceEvent.Type type, int port) {
        events.onEvent(type, port);
        if (type != DeviceEvent.Type.ESTABLISHED && type != DeviceEvent.Type.SEND_QUEUE_DRAINED) {
            dataPath.watchFailed(this);
        }
    }

    private void noteFailure(CompletionRecord record) {
        if (record.status != Status.SUCCESS) {
            dataPath.watchFailed(this);
        }
    }

    private boolean onSent(CompletionRecord record, boolean solicited) {
        noteFailure(record);
        boolean fitted = sends.onCompletion(record);
        if (sends.hasWaiting()) {
            dataPath.fetchSoon(this);
        }
        return fitted;
    }

    private boolean onReceived(CompletionRecord record, boolean solicited) {
        noteFailure(record);
        return plan.receiveCompletions.add(record, record.id, record.status, solicited);
    }

    void close() {
        canSend = false;
        dataPath.doorbells.withdraw(this);
        groups.forEach(driver::detach);
        undo.forEach(Runnable::run);
        dataPath.forgetFailed(this);
    }
}

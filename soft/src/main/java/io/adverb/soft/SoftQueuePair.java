package io.adverb.soft;

import io.adverb.Limit;
import io.adverb.LinkType;
import io.adverb.Operation;
import io.adverb.QueuePairAttributes;
import io.adverb.soft.engine.Engine;
import io.adverb.soft.local.LocalQueuePair;
import io.adverb.soft.queue.Limits;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.EventListener;
import io.adverb.spi.InUseException;
import io.adverb.spi.QueuePairDriver;
import io.adverb.spi.QueuePairSpec;
import io.adverb.spi.WorkRequest;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A queue pair of the software adapter. */
public final class SoftQueuePair implements QueuePairDriver {
    private final Engine engine;
    private final ResourceCounts.Ticket ticket;
    final QueuePairContext queuePair;
    private final Runnable useNewReceives;

    SoftQueuePair(SoftDomain domain, QueuePairSpec spec, EventListener events) {
        Limits.check(Limit.QUEUE_DEPTH, "sendDepth", spec.sendDepth(), 0);
        Limits.check(Limit.QUEUE_DEPTH, "receiveDepth", spec.receiveDepth(), 0);
        Limits.check(Limit.PIECES, "maxSendPieces", spec.maxSendPieces(), 0);
        Limits.check(Limit.PIECES, "maxReceivePieces", spec.maxReceivePieces(), 0);
        Limits.check(Limit.INLINE_BYTES, "inlineBytes", spec.inlineBytes(), 0);
        engine = domain.resources.engine;
        SoftCompletionQueue sends = (SoftCompletionQueue) spec.sendCompletions();
        SoftCompletionQueue receives = (SoftCompletionQueue) spec.receiveCompletions();
        SoftSharedReceiveQueue shared = (SoftSharedReceiveQueue) spec.sharedReceives();
        List<ResourceCounts.Ticket> uses = new ArrayList<>(List.of(domain.ticket, sends.ticket, receives.ticket));
        if (shared != null) {
            uses.add(shared.ticket);
        }
        QueuePairContext.Wiring wiring = new QueuePairContext.Wiring(
                domain.domain, sends.ring, receives.ring, shared == null ? null : shared.queue, events);
        ticket = domain.resources.ticket(Limit.QUEUE_PAIRS);
        queuePair = ticket.admit(uses, () -> new QueuePairContext(engine.adapter, spec, wiring));
        useNewReceives = queuePair::useNewReceives;
    }

    /** Sets what fills in each receive just when it is needed or flushed, or says that there is none. */
    public void setReceiveSource(Predicate<WorkRequest> fill) {
        ticket.run(() -> queuePair.receives.setSource(fill));
    }

    @Override
    public int number() {
        return queuePair.number;
    }

    @Override
    public LinkType link() {
        return ticket.call(() -> queuePair.link(engine.link().type()));
    }

    @Override
    public Map<String, Long> counters() {
        return ticket.call(queuePair::countersByName);
    }

    @Override
    public @Nullable String failure() {
        return queuePair.diagnosis.failure();
    }

    @Override
    public @Nullable String causeOf(CompletionRecord failed) {
        return queuePair.diagnosis.causeOf(failed);
    }

    @Override
    public long sendPosition() {
        return queuePair.sendPosition();
    }

    @Override
    public long sendPositionAfter(int localKey) {
        return queuePair.sendPositionAfter(localKey);
    }

    @Override
    public long undeliveredSends(long position) {
        return ticket.call(() -> queuePair.undeliveredSends(position));
    }

    @Override
    public long sendProgress() {
        return ticket.call(queuePair::sendProgress);
    }

    @Override
    public boolean isPeerWaitingForReceive() {
        return ticket.call(queuePair::isPeerWaitingForReceive);
    }

    @Override
    public void modify(QueuePairAttributes attributes) {
        ticket.run(() -> queuePair.modify(attributes));
    }

    @Override
    public QueuePairAttributes query() {
        return ticket.call(queuePair::query);
    }

    @Override
    public boolean postSend(
            Operation operation, long id, int key, long address, long bytes, int remoteKey, long remoteAddress) {
        int posted = queuePair.transport() instanceof LocalQueuePair local
                ? local.post(operation, id, key, address, bytes, remoteKey, remoteAddress)
                : LocalQueuePair.STOPPED;
        return posted != LocalQueuePair.STOPPED
                ? posted > 0
                : engine.postSend(queuePair, operation, id, key, address, bytes, remoteKey, remoteAddress);
    }

    @Override
    public int postSends(WorkRequest[] requests, int from, int to) {
        int posted = queuePair.transport() instanceof LocalQueuePair local
                ? local.post(requests, from, to)
                : LocalQueuePair.STOPPED;
        return posted != LocalQueuePair.STOPPED ? posted : engine.postSends(queuePair, requests, from, to);
    }

    @Override
    public boolean postReceive(long id, int key, long address, long bytes) {
        boolean posted;
        synchronized (queuePair) {
            queuePair.checkTakesReceives();
            posted = queuePair.receives.post(id, key, address, bytes);
            if (!queuePair.onReceivesPosted()) {
                return posted;
            }
        }
        engine.runIfOpen(useNewReceives);
        return posted;
    }

    @Override
    public int postReceives(WorkRequest[] requests, int from, int to) {
        int posted;
        synchronized (queuePair) {
            queuePair.checkTakesReceives();
            posted = queuePair.receives.post(requests, from, to);
            if (!queuePair.onReceivesPosted()) {
                return posted;
            }
        }
        engine.runIfOpen(useNewReceives);
        return posted;
    }

    @Override
    public void attach(InetAddress group, @Nullable InetAddress local) {
        ticket.run(() -> engine.roce().groups.attach(queuePair, group, local));
    }

    @Override
    public void detach(InetAddress group) {
        ticket.run(() -> engine.roce().groups.detach(queuePair, group));
    }

    @Override
    public void close() {
        ticket.close(() -> {
            if (engine.roce().groups.isAttached(queuePair)) {
                throw new InUseException("the queue pair is attached to a multicast group: detach it first");
            }
            queuePair.destroy();
        });
    }
}

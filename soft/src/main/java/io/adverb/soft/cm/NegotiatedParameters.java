package io.adverb.soft.cm;

import io.adverb.Access;
import io.adverb.ConnectionParameters;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.soft.cm.message.IpService;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields.Rep;
import io.adverb.soft.cm.message.MadFields.Req;
import io.adverb.spi.TimerCodes;
import java.time.Duration;
import java.util.Set;

/** What the two sides of a connection agree on: written to and read from the request and the reply. */
final class NegotiatedParameters {
    /** 1.07 s. With seven retries it outlasts a peer that is paused for several seconds. */
    static final int DEFAULT_ACK_TIMEOUT_CODE = 18;

    static final int DEFAULT_PARTITION_KEY = 0xffff;

    /** 4.3 s, as in Linux: the time that either side may take over a message before it is repeated. */
    private static final int RESPONSE_TIMEOUT_CODE = 20;

    /** 134 ms, as rxe announces. */
    private static final int ACK_DELAY_CODE = 15;

    private static final int PERMISSIVE_LID = 0xffff;
    private static final Duration RNR_DELAY = Duration.ofNanos(TimerCodes.rnrDelayNanos(6));
    private static final Set<Access> WRITES = Set.of(Access.REMOTE_WRITE);
    private static final Set<Access> ALL =
            Set.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC, Access.REMOTE_FLUSH);

    int localQueuePair;
    int remoteQueuePair;

    private final CmDevice adapter;

    /** Each side announces the first PSN that it expects to receive. */
    private final int receivePsn;

    private int sendPsn;
    private int incomingReadDepth;
    private int outgoingReadDepth;
    private int retries;
    private int rnrRetries;
    private int ackTimeoutCode;

    NegotiatedParameters(CmDevice adapter) {
        this.adapter = adapter;
        receivePsn = adapter.link().random().nextInt(1 << 24);
    }

    /** Returns what every queue pair needs to enter {@code INIT}. */
    static QueuePairAttributes initial() {
        return QueuePairAttributes.to(State.INIT).port(1).partitionKeyIndex(0);
    }

    void writeRequest(Mad request, CmPath path, ConnectionParameters ours, boolean sharedReceives, int timeoutCode) {
        request.set(Req.PRIVATE_DATA, ours.privateData());
        offer(ours);
        retries = ours.retries();
        ackTimeoutCode = timeoutCode;
        request.set(Req.SERVICE_ID, path.remoteServiceId())
                .set(Req.GUID, adapter.guid())
                .set(Req.QUEUE_PAIR, localQueuePair)
                .set(Req.RESPONDER_RESOURCES, incomingReadDepth)
                .set(Req.INITIATOR_DEPTH, outgoingReadDepth)
                .set(Req.RECEIVER_RESPONSE_TIMEOUT, RESPONSE_TIMEOUT_CODE)
                .set(Req.STARTING_PSN, receivePsn)
                .set(Req.SENDER_RESPONSE_TIMEOUT, RESPONSE_TIMEOUT_CODE)
                .set(Req.RETRIES, retries)
                .set(Req.PARTITION_KEY, DEFAULT_PARTITION_KEY)
                .set(Req.PATH_MTU, Mad.mtuCode(path.mtuBytes()))
                .set(Req.RNR_RETRIES, ours.rnrRetries())
                .set(Req.MAX_RESENDS, MadSender.MAX_RESENDS)
                .set(Req.SHARED_RECEIVES, sharedReceives ? 1 : 0)
                .set(Req.SENDER_LID, PERMISSIVE_LID)
                .set(Req.RECEIVER_LID, PERMISSIVE_LID)
                .set(Req.SENDER_GID, IpService.gid(path.local().getAddress()))
                .set(Req.RECEIVER_GID, IpService.gid(path.peer()))
                .set(Req.FLOW_LABEL, path.vector().flowLabel())
                .set(Req.TRAFFIC_CLASS, path.vector().trafficClass())
                .set(Req.HOP_LIMIT, path.vector().hopLimit())
                .set(Req.ACK_TIMEOUT, ackTimeoutCode)
                .set(Req.IP_HEADER, IpService.header(path.local(), path.peer()));
    }

    /** Takes the peer's parameters, and returns them as the program sees them. */
    ConnectionParameters readRequest(Mad request) {
        sendPsn = request.get(Req.STARTING_PSN);
        retries = request.get(Req.RETRIES);
        ackTimeoutCode = request.get(Req.ACK_TIMEOUT);
        return adopt(ConnectionParameters.defaults()
                .queuePairNumber(request.get(Req.QUEUE_PAIR))
                .incomingReadDepth(request.get(Req.INITIATOR_DEPTH))
                .outgoingReadDepth(request.get(Req.RESPONDER_RESOURCES))
                .retries(retries)
                .rnrRetries(request.get(Req.RNR_RETRIES))
                .privateData(request.getBytes(Req.PRIVATE_DATA)));
    }

    void writeReply(Mad reply, ConnectionParameters ours, boolean sharedReceives) {
        reply.set(Rep.PRIVATE_DATA, ours.privateData());
        offer(ours);
        reply.set(Rep.QUEUE_PAIR, localQueuePair)
                .set(Rep.STARTING_PSN, receivePsn)
                .set(Rep.RESPONDER_RESOURCES, incomingReadDepth)
                .set(Rep.INITIATOR_DEPTH, outgoingReadDepth)
                .set(Rep.TARGET_ACK_DELAY, ACK_DELAY_CODE)
                .set(Rep.RNR_RETRIES, ours.rnrRetries())
                .set(Rep.SHARED_RECEIVES, sharedReceives ? 1 : 0)
                .set(Rep.GUID, adapter.guid());
    }

    /** Takes the peer's parameters, which replace those that we asked for, and returns them as the program sees them. */
    ConnectionParameters readReply(Mad reply) {
        sendPsn = reply.get(Rep.STARTING_PSN);
        return adopt(ConnectionParameters.defaults()
                .queuePairNumber(reply.get(Rep.QUEUE_PAIR))
                .incomingReadDepth(reply.get(Rep.INITIATOR_DEPTH))
                .outgoingReadDepth(reply.get(Rep.RESPONDER_RESOURCES))
                .retries(retries)
                .rnrRetries(reply.get(Rep.RNR_RETRIES))
                .privateData(reply.getBytes(Rep.PRIVATE_DATA)));
    }

    /** Tells whether the connecting program left the retries at their most, which is the default. */
    boolean hasMostRetries() {
        return retries == ConnectionParameters.defaults().retries();
    }

    QueuePairAttributes toInit() {
        return initial().access(incomingReadDepth > 0 ? ALL : WRITES);
    }

    QueuePairAttributes toReceive(CmPath path) {
        return QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .addressVector(path.vector())
                .pathMtuBytes(path.mtuBytes())
                .remoteQueuePairNumber(remoteQueuePair)
                .receivePsn(receivePsn)
                .incomingReadDepth(incomingReadDepth)
                .rnrDelay(RNR_DELAY);
    }

    QueuePairAttributes toSend() {
        return QueuePairAttributes.to(State.READY_TO_SEND)
                .sendPsn(sendPsn)
                .ackTimeout(TimerCodes.ackTimeout(ackTimeoutCode))
                .retries(retries)
                .rnrRetries(rnrRetries)
                .outgoingReadDepth(outgoingReadDepth);
    }

    private void offer(ConnectionParameters ours) {
        localQueuePair = ours.queuePairNumber();
        takeReadDepths(ours);
    }

    private ConnectionParameters adopt(ConnectionParameters theirs) {
        remoteQueuePair = theirs.queuePairNumber();
        rnrRetries = theirs.rnrRetries();
        takeReadDepths(theirs);
        return theirs;
    }

    private void takeReadDepths(ConnectionParameters parameters) {
        incomingReadDepth = Math.min(parameters.incomingReadDepth(), adapter.maxReadDepth());
        outgoingReadDepth = Math.min(parameters.outgoingReadDepth(), adapter.maxReadDepth());
    }
}

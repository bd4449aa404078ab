package io.adverb.soft.cm;

import io.adverb.ConnectionEvent;
import io.adverb.ConnectionParameters;
import io.adverb.soft.cm.message.IpService;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.cm.message.MadFields.SidrRep;
import io.adverb.soft.cm.message.MadFields.SidrReq;
import io.adverb.soft.link.Claim;
import io.adverb.spi.ConnectionNotice;

/** The look-up of a datagram service (SIDR): one question and one answer, after which neither side keeps anything. */
sealed interface SidrLookup extends CmExchange {
    /** The Q_Key of the datagram port space and its multicast groups. */
    int QUEUE_KEY = 0x01234567;

    int FOUND = 0;
    int NO_SERVICE = 1;
    int REFUSED = 2;

    /** Starts the answer to a look-up. */
    static Mad answer(Mad request, int status) {
        return Mad.of(Mad.Kind.SIDR_REP, request.transaction())
                .set(SidrRep.REQUEST_ID, request.get(SidrReq.REQUEST_ID))
                .set(SidrRep.STATUS, status)
                .set(SidrRep.SERVICE_ID, request.getLong(SidrReq.SERVICE_ID));
    }

    /** The side that asks. */
    final class Client implements SidrLookup, MadSender.Sender {
        private final CmTables tables;
        private final SoftConnectionId owner;
        private final CmPath path;
        private final int requestId;
        private final MadSender.Line line;

        Client(CmTables tables, SoftConnectionId owner, CmPath path, byte[] privateData) {
            this.tables = tables;
            this.owner = owner;
            this.path = path;
            requestId = tables.freshLocalId();
            Mad request = Mad.of(Mad.Kind.SIDR_REQ, tables.link().random().nextLong())
                    .set(SidrReq.REQUEST_ID, requestId)
                    .set(SidrReq.PARTITION_KEY, NegotiatedParameters.DEFAULT_PARTITION_KEY)
                    .set(SidrReq.SERVICE_ID, path.remoteServiceId())
                    .set(SidrReq.IP_HEADER, IpService.header(path.local(), path.peer()))
                    .set(SidrReq.PRIVATE_DATA, privateData);
            line = tables.outbox.open(path.vector(), this);
            tables.byLocalId.put(requestId, this);
            line.ask(request, MadSender.Patience.LOOKUP);
        }

        @Override
        public CmPath path() {
            return path;
        }

        @Override
        public void accept(ConnectionParameters parameters, boolean sharedReceives) {
            throw SoftConnectionId.noRequest();
        }

        @Override
        public void reject(int reason, byte[] privateData) {
            throw SoftConnectionId.noRequest();
        }

        @Override
        public void abandon() {
            if (tables.byLocalId.remove(requestId, this)) {
                line.close();
            }
        }

        void onAnswer(Mad answer) {
            int status = answer.get(SidrRep.STATUS);
            byte[] privateData = answer.getBytes(SidrRep.PRIVATE_DATA);
            if (status != FOUND) {
                conclude(CmEvents.refusal(ConnectionEvent.Type.UNREACHABLE, status, explain(status), privateData));
                return;
            }
            ConnectionParameters service = ConnectionParameters.defaults()
                    .queuePairNumber(answer.get(SidrRep.QUEUE_PAIR))
                    .queueKey(answer.get(SidrRep.QUEUE_KEY))
                    .privateData(privateData);
            conclude(new ConnectionNotice(ConnectionEvent.Type.ESTABLISHED, 0, "", service, path.vector()));
        }

        @Override
        public void onTimeout() {
            conclude(CmEvents.NO_ANSWER);
        }

        @Override
        public void onUnreachable(boolean portClosed) {
            conclude(
                    portClosed
                            ? ConnectionNotice.of(ConnectionEvent.Type.UNREACHABLE, NO_SERVICE, CmEvents.NO_ADAPTER)
                            : CmEvents.HOST_UNREACHABLE);
        }

        private void conclude(ConnectionNotice notice) {
            abandon();
            owner.tell(notice);
        }

        private static String explain(int status) {
            return switch (status) {
                case NO_SERVICE ->
                    "no datagram service listens on that port: start the server, or check the address and the port";
                case REFUSED -> "the peer's program refused: see its log, or the private data that it sent";
                default -> "the peer answered the look-up with status " + status + ": see its log";
            };
        }
    }

    /** The side that answers. It hears no event after the request. */
    final class Server implements SidrLookup {
        private final CmTables tables;
        private final CmPath path;
        private final PeerKey remote;
        private final Mad request;
        private final ListenBacklog backlog;

        /** The listener may close before the answer, and repeats must still be heard. */
        private final Claim address;

        private boolean answered;

        Server(CmTables tables, ListenBacklog backlog, CmPath path, PeerKey remote, Mad request) {
            address = tables.link().bind(path.local().getAddress());
            this.backlog = backlog;
            this.tables = tables;
            this.path = path;
            this.remote = remote;
            this.request = request;
            tables.byRemoteId.put(remote, this);
            backlog.onHandshakeBegun();
        }

        @Override
        public CmPath path() {
            return path;
        }

        @Override
        public void accept(ConnectionParameters parameters, boolean sharedReceives) {
            send(answer(request, FOUND)
                    .set(SidrRep.QUEUE_PAIR, parameters.queuePairNumber())
                    .set(SidrRep.QUEUE_KEY, parameters.queueKey() == 0 ? QUEUE_KEY : parameters.queueKey())
                    .set(SidrRep.PRIVATE_DATA, parameters.privateData()));
        }

        @Override
        public void reject(int reason, byte[] privateData) {
            send(answer(request, REFUSED).set(SidrRep.PRIVATE_DATA, privateData));
        }

        @Override
        public void abandon() {
            if (!answered) {
                send(answer(request, REFUSED));
            }
        }

        private void send(Mad answer) {
            if (answered) {
                throw SoftConnectionId.noRequest();
            }
            answered = true;
            tables.byRemoteId.remove(remote);
            tables.timeWait.remember(remote, answer);
            tables.outbox.sendOnce(path.vector(), answer);
            backlog.onHandshakeOver();
            address.close();
        }
    }
}

package io.adverb.soft.cm;

import io.adverb.ConnectionEvent;
import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.soft.cm.message.Fields.SidrRep;
import io.adverb.soft.cm.message.Fields.SidrReq;
import io.adverb.soft.cm.message.IpService;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.link.Claim;
import io.adverb.spi.ConnectionNotice;

/** The look-up of a datagram service (SIDR): one question and one answer, after which neither side keeps anything. */
sealed interface Lookup extends Conversation {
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
    final class Client implements Lookup, Outbox.Sender {
        private final Switchboard board;
        private final Id owner;
        private final Path path;
        private final int requestId;
        private final Outbox.Line line;

        Client(Switchboard board, Id owner, Path path, byte[] privateData) {
            this.board = board;
            this.owner = owner;
            this.path = path;
            requestId = board.freshLocalId();
            Mad request = Mad.of(Mad.Kind.SIDR_REQ, board.link().random().nextLong())
                    .set(SidrReq.REQUEST_ID, requestId)
                    .set(SidrReq.PARTITION_KEY, Terms.DEFAULT_PARTITION_KEY)
                    .set(
                            SidrReq.SERVICE_ID,
                            IpService.serviceId(
                                    PortSpace.DATAGRAM, path.remote().getPort()))
                    .set(SidrReq.IP_HEADER, IpService.header(path.local(), path.peer()))
                    .set(SidrReq.PRIVATE_DATA, privateData);
            line = board.outbox.open(path.vector(), this);
            board.byLocalId.put(requestId, this);
            line.ask(request, Outbox.Patience.LOOKUP);
        }

        @Override
        public Path path() {
            return path;
        }

        @Override
        public void accept(ConnectionParameters parameters, boolean sharedReceives) {
            throw Id.noRequest();
        }

        @Override
        public void reject(int reason, byte[] privateData) {
            throw Id.noRequest();
        }

        @Override
        public void abandon() {
            if (board.byLocalId.remove(requestId, this)) {
                line.close();
            }
        }

        void onAnswer(Mad answer) {
            int status = answer.get(SidrRep.STATUS);
            byte[] privateData = answer.getBytes(SidrRep.PRIVATE_DATA);
            if (status != FOUND) {
                conclude(Notices.refusal(ConnectionEvent.Type.UNREACHABLE, status, explain(status), privateData));
                return;
            }
            ConnectionParameters service = ConnectionParameters.defaults()
                    .queuePairNumber(answer.get(SidrRep.QUEUE_PAIR))
                    .queueKey(answer.get(SidrRep.QUEUE_KEY))
                    .privateData(privateData);
            conclude(new ConnectionNotice(ConnectionEvent.Type.ESTABLISHED, 0, "", service, path.vector()));
        }

        @Override
        public void onSilence() {
            conclude(Notices.NO_ANSWER);
        }

        @Override
        public void onUnreachable(boolean portClosed) {
            conclude(
                    portClosed
                            ? ConnectionNotice.of(ConnectionEvent.Type.UNREACHABLE, NO_SERVICE, Notices.NO_ADAPTER)
                            : Notices.HOST_UNREACHABLE);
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
    final class Server implements Lookup {
        private final Switchboard board;
        private final Path path;
        private final PeerKey remote;
        private final Mad request;
        private final Backlog door;

        /** The listener may close before the answer, and repeats must still be heard. */
        private final Claim address;

        private boolean answered;

        Server(Switchboard board, Backlog door, Path path, PeerKey remote, Mad request) {
            address = board.link().bind(path.local().getAddress());
            this.door = door;
            this.board = board;
            this.path = path;
            this.remote = remote;
            this.request = request;
            board.byRemoteId.put(remote, this);
            door.onHandshakeBegun();
        }

        @Override
        public Path path() {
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
                throw Id.noRequest();
            }
            answered = true;
            board.byRemoteId.remove(remote);
            board.timeWait.remember(remote, answer);
            board.outbox.sendOnce(path.vector(), answer);
            door.onHandshakeOver();
            address.close();
        }
    }
}

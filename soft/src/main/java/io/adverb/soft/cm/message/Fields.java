package io.adverb.soft.cm.message;

import static io.adverb.PortSpace.DATAGRAM;
import static io.adverb.PortSpace.RELIABLE;
import static io.adverb.soft.cm.message.Field.at;
import static io.adverb.soft.cm.message.Field.bytesAt;
import static io.adverb.spi.PrivateData.ACCEPT;
import static io.adverb.spi.PrivateData.REJECTION;
import static io.adverb.spi.PrivateData.REQUEST;

/** The fields that we use of each message, from chapter 12 of the InfiniBand specification. The rest are zero. */
public final class Fields {
    /** The sender's communication ID, in every message of a connection. */
    public static final Field SENDER_ID = bytesAt(0, 4);

    /** The receiver's communication ID, in every message of a connection but the request. */
    public static final Field RECEIVER_ID = bytesAt(4, 4);

    private Fields() {}

    /** The connection request. */
    public static final class Req {
        public static final Field SERVICE_ID = bytesAt(8, 8);
        public static final Field GUID = bytesAt(16, 8);
        public static final Field QUEUE_PAIR = bytesAt(32, 3);
        public static final Field RESPONDER_RESOURCES = bytesAt(35, 1);
        public static final Field INITIATOR_DEPTH = bytesAt(39, 1);
        public static final Field RECEIVER_RESPONSE_TIMEOUT = at(43, 0, 5);
        public static final Field TRANSPORT = at(43, 5, 2);
        public static final Field STARTING_PSN = bytesAt(44, 3);
        public static final Field SENDER_RESPONSE_TIMEOUT = at(47, 0, 5);
        public static final Field RETRIES = at(47, 5, 3);
        public static final Field PARTITION_KEY = bytesAt(48, 2);
        public static final Field PATH_MTU = at(50, 0, 4);
        public static final Field RNR_RETRIES = at(50, 5, 3);
        public static final Field MAX_RESENDS = at(51, 0, 4);
        public static final Field SHARED_RECEIVES = at(51, 4, 1);
        public static final Field SENDER_LID = bytesAt(52, 2);
        public static final Field RECEIVER_LID = bytesAt(54, 2);
        public static final Field SENDER_GID = bytesAt(56, 16);
        public static final Field RECEIVER_GID = bytesAt(72, 16);
        public static final Field FLOW_LABEL = at(88, 0, 20);
        public static final Field TRAFFIC_CLASS = bytesAt(92, 1);
        public static final Field HOP_LIMIT = bytesAt(93, 1);
        public static final Field ACK_TIMEOUT = at(95, 0, 5);
        public static final Field IP_HEADER = bytesAt(140, IpService.HEADER_BYTES);
        public static final Field PRIVATE_DATA = bytesAt(176, REQUEST.mostBytes(RELIABLE));

        private Req() {}
    }

    /** The message receipt acknowledgement, which asks for more time. */
    public static final class Mra {
        public static final Field SUBJECT = at(8, 0, 2);
        public static final Field SERVICE_TIMEOUT = at(9, 0, 5);

        private Mra() {}
    }

    /** The rejection. */
    public static final class Rej {
        public static final Field SUBJECT = at(8, 0, 2);
        public static final Field INFO_BYTES = at(9, 0, 7);
        public static final Field REASON = bytesAt(10, 2);

        /** The information that goes with {@link Rejections#TIMEOUT}. */
        public static final Field INFO_GUID = bytesAt(12, 8);

        /** The information that goes with {@link Rejections#INVALID_MTU}. */
        public static final Field INFO_PATH_MTU = at(12, 0, 4);

        public static final Field PRIVATE_DATA = bytesAt(84, REJECTION.mostBytes(RELIABLE));

        private Rej() {}
    }

    /** The reply that accepts a request. */
    public static final class Rep {
        public static final Field QUEUE_PAIR = bytesAt(12, 3);
        public static final Field STARTING_PSN = bytesAt(20, 3);
        public static final Field RESPONDER_RESOURCES = bytesAt(24, 1);
        public static final Field INITIATOR_DEPTH = bytesAt(25, 1);
        public static final Field TARGET_ACK_DELAY = at(26, 0, 5);
        public static final Field RNR_RETRIES = at(27, 0, 3);
        public static final Field SHARED_RECEIVES = at(27, 3, 1);
        public static final Field GUID = bytesAt(28, 8);
        public static final Field PRIVATE_DATA = bytesAt(36, ACCEPT.mostBytes(RELIABLE));

        private Rep() {}
    }

    /** The disconnection request. */
    public static final class Dreq {
        public static final Field RECEIVER_QUEUE_PAIR = bytesAt(8, 3);

        private Dreq() {}
    }

    /** The look-up of a datagram service. */
    public static final class SidrReq {
        public static final Field REQUEST_ID = bytesAt(0, 4);
        public static final Field PARTITION_KEY = bytesAt(4, 2);
        public static final Field SERVICE_ID = bytesAt(8, 8);
        public static final Field IP_HEADER = bytesAt(16, IpService.HEADER_BYTES);
        public static final Field PRIVATE_DATA = bytesAt(52, REQUEST.mostBytes(DATAGRAM));

        private SidrReq() {}
    }

    /** The answer to a look-up. */
    public static final class SidrRep {
        public static final Field REQUEST_ID = bytesAt(0, 4);
        public static final Field STATUS = bytesAt(4, 1);
        public static final Field QUEUE_PAIR = bytesAt(8, 3);
        public static final Field SERVICE_ID = bytesAt(12, 8);
        public static final Field QUEUE_KEY = bytesAt(20, 4);
        public static final Field PRIVATE_DATA = bytesAt(96, ACCEPT.mostBytes(DATAGRAM));

        private SidrRep() {}
    }
}

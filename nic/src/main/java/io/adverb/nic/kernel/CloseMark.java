package io.adverb.nic.kernel;

import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.RdmaException;
import io.adverb.spi.Rights;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Tells a close from an abort between two NICs, where a disconnection request can carry nothing. A side that has delivered
 * everything writes a mark into a word of the peer's before it disconnects, so an end without the mark is an abort.
 *
 * <p>No other program may be disturbed by the setting up. The client sets its request's flow-control bit, which Linux
 * passes on ({@code cma_set_req_event_data}). The server then names its words in the last bytes of the reply's private data,
 * if those are free, and the client writes the name of its own there. The client ends the handshake only when that write
 * has been acknowledged, so a server whose handshake is over has the name, or a client that will never send one.
 */
final class CloseMark {
    /** "AdvClose" in ASCII. */
    private static final long MAGIC = 0x41_64_76_43_6c_6f_73_65L;

    private static final int REPLY_BYTES = 196;
    private static final int OFFER_AT = REPLY_BYTES - 2 * Long.BYTES;
    private static final ValueLayout.OfLong WORD = ValueLayout.JAVA_LONG.withOrder(ByteOrder.BIG_ENDIAN);

    // The words. A name is a remote key above an address. The peer writes the first two, and this side sends the third.
    private static final int PEERS_NAME = 0;
    private static final int MARK = 8;
    private static final int OWN_NAME = 16;
    private static final int BYTES = 32;

    private final KernelQueuePair queuePair;
    private final MemorySegment words = Arena.ofAuto().allocate(BYTES, BYTES);
    private final long address = words.address() & (Pages.BYTES - 1);
    private final VerbsContext.Keys keys = new VerbsContext.Keys();
    private volatile boolean marked;
    private volatile boolean nameMayCome;

    private CloseMark(KernelQueuePair queuePair) {
        this.queuePair = queuePair;
    }

    /** Registers a queue pair's words, or returns null if the device has no room, so that every end looks clean. */
    static @Nullable CloseMark open(KernelQueuePair queuePair, KernelDomain domain) {
        CloseMark mark = new CloseMark(queuePair);
        try {
            domain.register(
                    mark.words.address(), BYTES, mark.address, Rights.LOCAL_WRITE | Rights.REMOTE_WRITE, mark.keys);
        } catch (RdmaException noRoom) {
            return null;
        }
        mark.words.set(WORD, OWN_NAME, (long) mark.keys.remoteKey << Integer.SIZE | mark.address);
        return mark;
    }

    static boolean fitsBeside(byte[] privateData) {
        return privateData.length <= OFFER_AT;
    }

    /** Returns the name that a reply's private data offers, or 0. */
    static long offerIn(byte[] privateData) {
        ByteBuffer bytes = ByteBuffer.wrap(privateData);
        boolean offered = privateData.length == REPLY_BYTES && bytes.getLong(OFFER_AT) == MAGIC;
        return offered ? bytes.getLong(OFFER_AT + Long.BYTES) : 0;
    }

    static byte[] withoutOffer(byte[] privateData) {
        return Arrays.copyOf(Arrays.copyOf(privateData, OFFER_AT), REPLY_BYTES);
    }

    byte[] withOffer(byte[] privateData) {
        nameMayCome = true;
        return ByteBuffer.wrap(Arrays.copyOf(privateData, REPLY_BYTES))
                .putLong(OFFER_AT, MAGIC)
                .putLong(OFFER_AT + Long.BYTES, words.get(WORD, OWN_NAME))
                .array();
    }

    /** Takes up a server's offer, once the queue pair is ready to send. */
    void answer(long serversName) {
        words.set(WORD, PEERS_NAME, serversName);
        writeOwnName(PEERS_NAME);
    }

    void onHandshakeOver() {
        nameMayCome = false;
    }

    /** Writes the mark unless that has been done, and tells whether there is nothing to wait for. */
    boolean announceClose() {
        if (queuePair.askedState() != QueuePair.State.READY_TO_SEND) {
            return true;
        }
        // Read first, since the name comes before the handshake's end.
        boolean early = nameMayCome;
        if (words.get(WORD, PEERS_NAME) == 0) {
            return !early;
        }
        marked = marked || writeOwnName(MARK);
        queuePair.takeCompletions();
        return marked && !queuePair.sends().holdsHidden();
    }

    boolean hasArrived() {
        return words.get(WORD, MARK) != 0;
    }

    /** Tells whether a peer that has disconnected would have left a mark, and has not. */
    boolean isMissing() {
        return words.get(WORD, PEERS_NAME) != 0 && !hasArrived();
    }

    void close() {
        KernelErrors.unlessRemoved(() -> queuePair.device.context.deregister(keys.handle));
    }

    private boolean writeOwnName(int peersWord) {
        long peer = words.get(WORD, PEERS_NAME);
        WorkRequest write = new WorkRequest();
        write.reset(Operation.WRITE, 0, WorkRequest.SIGNALLED);
        write.addPiece(keys.localKey, address + OWN_NAME, Long.BYTES);
        write.remoteKey = (int) (peer >>> Integer.SIZE);
        write.remoteAddress = Integer.toUnsignedLong((int) peer) + peersWord;
        return queuePair.sends().postHidden(write, true);
    }
}

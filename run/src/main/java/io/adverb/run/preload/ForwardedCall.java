package io.adverb.run.preload;

import io.adverb.linux.DescriptorPassing;
import io.adverb.linux.FileId;
import io.adverb.run.program.Call;
import io.adverb.run.program.ProcessMemory;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A call that the preloaded library has sent, and its reply. The layouts are those of {@code preload.h} and {@code agent.c}. */
final class ForwardedCall extends Call {
    /** In the library's order. */
    enum Kind {
        UNKNOWN,
        HELLO,
        OPEN,
        WRITE,
        IOCTL,
        NETLINK,
        UNMAPPED,
        SYNC,
        WAKE,
        TICKET,
        DISCARDING,
        DISCARDED
    }

    /** Abandons a command until the program has answered. */
    static final class Question extends RuntimeException {
        private Question() {
            super(null, null, false, false);
        }
    }

    /** Of a request, and of a reply. */
    static final int MESSAGE_BYTES = 72;

    private static final Kind[] KINDS = Kind.values();

    // A request's words.
    private static final int DEVICE = 1;
    private static final int ADVICE = 1;
    private static final int INODE = 2;
    private static final int TICKET = 2;
    private static final int ADDRESS = 3;
    private static final int BYTES = 4;
    private static final int ANSWERED = 5;
    private static final int ANSWER = 6;
    private static final int LOCK_LIMIT_BYTES = 8;

    // Questions.
    private static final int WHICH_FILE = 1;
    private static final int FAULT_IN_READABLE = 2;
    private static final int FAULT_IN_WRITABLE = 3;
    private static final int WHICH_MAPPINGS = 4;

    private final long[] request = new long[MESSAGE_BYTES / Long.BYTES];
    private final boolean enforcesLockLimit;
    private final int received;
    private int question;
    private long replyAddress;
    private long replyBytes;
    private int given = DescriptorPassing.NO_DESCRIPTOR;

    ForwardedCall(ProcessMemory memory, DescriptorPassing message, boolean enforcesLockLimit) {
        super(memory, (int) (message.word(0) >>> Integer.SIZE));
        Arrays.setAll(request, message::word);
        received = message.descriptor();
        this.enforcesLockLimit = enforcesLockLimit;
    }

    static Kind kindOf(DescriptorPassing message) {
        int number = (int) message.word(0);
        return number > 0 && number < KINDS.length ? KINDS[number] : Kind.UNKNOWN;
    }

    FileId file() {
        return new FileId(request[DEVICE], request[INODE]);
    }

    long address() {
        return request[ADDRESS];
    }

    long bytes() {
        return request[BYTES];
    }

    int advice() {
        return (int) request[ADVICE];
    }

    long ticket() {
        return request[TICKET];
    }

    /** Returns the program's {@code /proc/PID/maps}, which we may have no right to open, or -1 if it could not either. */
    int mapsFile() {
        ask(WHICH_MAPPINGS, 0, 0);
        return received;
    }

    @Override
    public void give(int descriptor, long address) {
        given = descriptor;
        replyAddress = address;
    }

    /** Returns the descriptor that goes with the reply, and is then to be closed. */
    int given() {
        return given;
    }

    @Override
    public @Nullable FileId fileBehind(int number) {
        ask(WHICH_FILE, number, 0);
        return request[ANSWER + 1] == 0 ? null : new FileId(request[ANSWER], request[ANSWER + 1]);
    }

    @Override
    public boolean faultIn(long address, long bytes, boolean writable) {
        ask(writable ? FAULT_IN_WRITABLE : FAULT_IN_READABLE, address, bytes);
        return request[ANSWER] != 0;
    }

    @Override
    public long lockLimitBytes() {
        return !enforcesLockLimit || request[LOCK_LIMIT_BYTES] < 0 ? Long.MAX_VALUE : request[LOCK_LIMIT_BYTES];
    }

    private void ask(int what, long address, long bytes) {
        if (request[ANSWERED] == 0) {
            question = what;
            replyAddress = address;
            replyBytes = bytes;
            throw new Question();
        }
    }

    void writeReply(long result, DescriptorPassing message) {
        message.setWord(0, result);
        message.setWord(1, question);
        message.setWord(2, replyAddress);
        message.setWord(3, replyBytes);
    }
}

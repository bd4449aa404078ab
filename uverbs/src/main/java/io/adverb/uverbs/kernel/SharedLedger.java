package io.adverb.uverbs.kernel;

import io.adverb.Operation;
import io.adverb.linux.ErrnoException;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.WorkRequest;
import java.util.Arrays;

/** The ledger of a shared receive queue, whose requests end in any order and on any completion queue. */
final class SharedLedger extends Ledger {
    private final RawQueue queue;
    private long[] ids = {};

    /** A stack of the tickets that are not in use. */
    private int[] free = {};

    private int used;
    private int depth;

    SharedLedger(KernelDevice device, RawQueue queue, int depth) {
        super(device);
        this.queue = queue;
        resize(depth);
    }

    synchronized int depth() {
        return depth;
    }

    synchronized void resize(int newDepth) {
        int known = ids.length;
        if (newDepth > known) {
            ids = Arrays.copyOf(ids, newDepth);
            free = Arrays.copyOf(free, newDepth);
            for (int ticket = known; ticket < newDepth; ticket++) {
                free[ticket] = ticket;
            }
        }
        depth = newDepth;
    }

    int post(WorkRequest[] requests, int from, int to) {
        int count = enter(requests, from, to);
        int posted = 0;
        try {
            posted = count == 0 ? 0 : queue.post(requests, from, count, tokens);
            return posted;
        } catch (ErrnoException failure) {
            throw refusal(failure);
        } finally {
            for (int index = posted; index < count; index++) {
                giveBack((int) tokens[index]);
            }
        }
    }

    @Override
    boolean settle(int ticket, CompletionRecord record) {
        record.id = giveBack(ticket);
        record.operation = Operation.RECEIVE;
        return true;
    }

    private synchronized int enter(WorkRequest[] requests, int from, int to) {
        int count = Math.clamp(depth - used, 0, to - from);
        reserveTokens(count);
        for (int index = 0; index < count; index++) {
            int ticket = free[used++];
            ids[ticket] = requests[from + index].id;
            tokens[index] = token(ticket);
        }
        return count;
    }

    private synchronized long giveBack(int ticket) {
        free[--used] = ticket;
        return ids[ticket];
    }
}

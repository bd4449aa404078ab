package io.adverb.uverbs.kernel;

import io.adverb.Operation;
import io.adverb.Window;
import io.adverb.spi.WindowDriver;
import io.adverb.uverbs.abi.Codes;
import org.jspecify.annotations.Nullable;

/** A memory window. It follows its binds, since a device must be told the key that a window has now. */
final class KernelWindow extends KernelObject implements WindowDriver, Hold {
    /** A key, and the queue pair whose bind gave it. */
    private record Binding(int key, @Nullable KernelQueuePair through) {}

    final long handle;
    private final Window.Type type;
    private final int firstKey;

    /** What the window will be when the binds in flight are done, and what it is known to be. */
    private Binding posted;

    private Binding confirmed;
    private int invalidatedKey;

    /** Whether it will be bound when the binds and invalidations in flight are done. */
    private boolean willBeBound;

    /** The queue pair of a bind that was flushed, and may have taken effect all the same. */
    private @Nullable KernelQueuePair flushedThrough;

    /** The key before the bind that is being posted. */
    volatile int priorKey;

    KernelWindow(KernelDomain domain, Window.Type type) {
        super(domain.device, "window");
        this.type = type;
        Context.Keys keys = new Context.Keys();
        device.context.createWindow(
                domain.handle, type == Window.Type.TYPE_1 ? Codes.IBV_MW_TYPE_1 : Codes.IBV_MW_TYPE_2, keys);
        handle = keys.handle;
        firstKey = keys.remoteKey;
        invalidatedKey = firstKey;
        confirmed = new Binding(firstKey, null);
        posted = confirmed;
        device.windows.add(this);
    }

    @Override
    public int firstKey() {
        return firstKey;
    }

    synchronized void beginBind(int key, KernelQueuePair through) {
        if (isClosed()) {
            throw new IllegalStateException(
                    "the window ended with the queue pair that it was bound through: make a new one");
        }
        priorKey = posted.key;
        posted = new Binding(key, through);
        willBeBound = true;
    }

    /** In Linux 6.12, rxe follows a null pointer if it is asked to invalidate a type 2 window that is not bound. */
    synchronized void beginInvalidate(int key) {
        if (device.softRoce && type == Window.Type.TYPE_2 && key == posted.key) {
            if (!willBeBound) {
                throw new IllegalStateException("the window is not bound: invalidate it only once after each bind");
            }
            willBeBound = false;
        }
    }

    @Override
    public synchronized void end(Operation operation, int key, Outcome outcome) {
        if (operation == Operation.BIND_WINDOW) {
            endBind(key, outcome);
        } else if (outcome == Outcome.DONE) {
            invalidatedKey = key;
            willBeBound &= key != posted.key;
        } else if (outcome == Outcome.FAILED) {
            willBeBound = posted.key != invalidatedKey;
        }
    }

    /** Tells whether the device may count this window as one of a queue pair's users. */
    synchronized boolean mayHold(KernelQueuePair queuePair) {
        return type == Window.Type.TYPE_2
                && (flushedThrough == queuePair
                        || (posted.through == queuePair && posted.key != invalidatedKey)
                        || (confirmed.through == queuePair && confirmed.key != invalidatedKey));
    }

    @Override
    void destroy() {
        device.context.destroyWindow(handle);
        device.windows.remove(this);
    }

    private void endBind(int key, Outcome outcome) {
        if (outcome == Outcome.DONE) {
            confirmed = posted.key == key ? posted : new Binding(key, posted.through);
        } else if (outcome != Outcome.UNKNOWN) {
            if (outcome == Outcome.FLUSHED && device.softRoce && posted.key != confirmed.key) {
                flushedThrough = posted.through;
            }
            posted = confirmed;
            willBeBound = posted.key != invalidatedKey;
        }
    }
}

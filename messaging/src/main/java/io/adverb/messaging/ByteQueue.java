package io.adverb.messaging;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Bytes on the heap, added at the back and taken from the front. Numbers are little-endian. It grows as needed. */
final class ByteQueue {
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int LEAST_BYTES = 256;

    /** A queue that has grown past this gives its array up when it is trimmed. */
    private static final int KEPT_BYTES = 4096;

    private byte[] array = new byte[LEAST_BYTES];
    private MemorySegment memory = MemorySegment.ofArray(array);
    private int front;
    private int back;

    int size() {
        return back - front;
    }

    boolean isEmpty() {
        return front == back;
    }

    /** Returns the memory in which the bytes lie, from {@link #front()}, until more are added. */
    MemorySegment memory() {
        return memory;
    }

    int front() {
        return front;
    }

    int intAt(int offset) {
        return (int) INT.get(array, front + offset);
    }

    long longAt(int offset) {
        return (long) LONG.get(array, front + offset);
    }

    byte[] bytesAt(int offset, int length) {
        byte[] bytes = new byte[length];
        System.arraycopy(array, front + offset, bytes, 0, length);
        return bytes;
    }

    ByteQueue addInt(int value) {
        makeRoom(Integer.BYTES);
        INT.set(array, back, value);
        back += Integer.BYTES;
        return this;
    }

    ByteQueue addLong(long value) {
        makeRoom(Long.BYTES);
        LONG.set(array, back, value);
        back += Long.BYTES;
        return this;
    }

    ByteQueue add(int first, long second) {
        makeRoom(Integer.BYTES + Long.BYTES);
        INT.set(array, back, first);
        LONG.set(array, back + Integer.BYTES, second);
        back += Integer.BYTES + Long.BYTES;
        return this;
    }

    void add(MemorySegment source, long offset, int length) {
        makeRoom(length);
        MemorySegment.copy(source, ValueLayout.JAVA_BYTE, offset, array, back, length);
        back += length;
    }

    void add(ByteBuffer source, int offset, int length) {
        makeRoom(length);
        source.get(offset, array, back, length);
        back += length;
    }

    /** Moves bytes from the front to the back of another queue. */
    void moveTo(ByteQueue target, int length) {
        target.makeRoom(length);
        System.arraycopy(array, front, target.array, target.back, length);
        target.back += length;
        skip(length);
    }

    void moveTo(ByteBuffer target, int offset, int length) {
        target.put(offset, array, front, length);
        skip(length);
    }

    void skip(int length) {
        front += length;
        if (front == back) {
            front = 0;
            back = 0;
        }
    }

    /** Keeps only the first bytes. */
    void truncate(int size) {
        back = front + size;
    }

    boolean isLarge() {
        return array.length > KEPT_BYTES;
    }

    void trim() {
        if (isEmpty() && isLarge()) {
            moveInto(new byte[LEAST_BYTES]);
        }
    }

    private void makeRoom(int length) {
        if (length > array.length - back) {
            // At most half is in use afterwards, so each byte is moved a bounded number of times.
            int needed = 2 * (size() + length);
            moveInto(needed <= array.length ? array : new byte[Math.max(needed, 2 * array.length)]);
        }
    }

    private void moveInto(byte[] target) {
        if (target.length != array.length) {
            memory = MemorySegment.ofArray(target);
        }
        System.arraycopy(array, front, target, 0, size());
        array = target;
        back = size();
        front = 0;
    }
}

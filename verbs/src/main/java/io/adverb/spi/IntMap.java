package io.adverb.spi;

import org.jspecify.annotations.Nullable;

/** A map from int keys that allocates only to grow. Not thread-safe. */
public final class IntMap<V> {
    private int[] keys;
    private @Nullable Object[] values;
    private int size;

    /** Makes a map that holds {@code expected} entries without growing. */
    public IntMap(int expected) {
        int slots = Integer.highestOneBit(Math.max(1, expected)) * 4;
        keys = new int[slots];
        values = new @Nullable Object[slots];
    }

    @SuppressWarnings("unchecked")
    public @Nullable V get(int key) {
        return (V) values[find(key)];
    }

    public void put(int key, V value) {
        if (size * 2 >= keys.length) {
            grow();
        }
        insert(key, value);
    }

    public void remove(int key) {
        int gap = find(key);
        if (values[gap] == null) {
            return;
        }
        size--;
        // Pull later entries of the run back, so that no search stops early at the gap.
        int mask = keys.length - 1;
        for (int slot = (gap + 1) & mask; values[slot] != null; slot = (slot + 1) & mask) {
            if (((slot - home(keys[slot])) & mask) >= ((slot - gap) & mask)) {
                keys[gap] = keys[slot];
                values[gap] = values[slot];
                gap = slot;
            }
        }
        values[gap] = null;
    }

    private void insert(int key, Object value) {
        int slot = find(key);
        if (values[slot] == null) {
            size++;
        }
        keys[slot] = key;
        values[slot] = value;
    }

    private int find(int key) {
        int slot = home(key);
        while (values[slot] != null && keys[slot] != key) {
            slot = (slot + 1) & (keys.length - 1);
        }
        return slot;
    }

    private int home(int key) {
        return (key * 0x9e3779b9) >>> Integer.numberOfLeadingZeros(keys.length - 1);
    }

    private void grow() {
        int[] oldKeys = keys;
        @Nullable Object[] oldValues = values;
        keys = new int[oldKeys.length * 2];
        values = new @Nullable Object[keys.length];
        size = 0;
        for (int slot = 0; slot < oldKeys.length; slot++) {
            Object value = oldValues[slot];
            if (value != null) {
                insert(oldKeys[slot], value);
            }
        }
    }
}

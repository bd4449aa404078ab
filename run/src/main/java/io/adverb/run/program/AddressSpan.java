package io.adverb.run.program;

/** A program's addresses from {@code start} up to, but not including, {@code end}. */
public record AddressSpan(long start, long end) {
    public boolean overlaps(long from, long to) {
        return from < end && to > start;
    }
}

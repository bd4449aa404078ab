package io.adverb;

import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * What is to go wrong on a software adapter, for testing a program's failure paths. Immutable. Each fault applies by
 * itself, and the same seed strikes the packets with the same numbers. These two are equal:
 *
 * {@snippet :
 * Faults.parse("loss=1%,delay=2ms,seed=7");
 * Faults.of(Fault.loss().atRate(0.01), Fault.delay(Duration.ofMillis(2))).seed(7);
 * }
 *
 * @see DeviceOptions#faults(Faults)
 * @see Device#injectFaults
 */
public final class Faults {
    private static final Faults NONE = new Faults(List.of(), 0);

    private final List<Fault> list;
    private final long seed;

    Faults(List<Fault> list, long seed) {
        this.list = List.copyOf(list);
        this.seed = seed;
    }

    /** Returns no faults, with which a device behaves well until it is given others. */
    public static Faults none() {
        return NONE;
    }

    /** Returns these faults, with the seed 0. */
    public static Faults of(Fault... faults) {
        return new Faults(List.of(faults), 0);
    }

    /**
     * Reads faults as {@code --faults} takes them, such as {@code loss=1%,delay=2ms,partition=1s@500,seed=7}.
     *
     * @throws IllegalArgumentException naming the part that is wrong, and what would be right
     */
    public static Faults parse(String text) {
        return FaultsParser.parse(text);
    }

    /** Returns the faults. */
    public List<Fault> list() {
        return list;
    }

    /** Returns the seed. */
    public long seed() {
        return seed;
    }

    /** Returns the same faults with another seed. */
    public Faults seed(long value) {
        return new Faults(list, value);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Faults faults && list.equals(faults.list) && seed == faults.seed;
    }

    @Override
    public int hashCode() {
        return Objects.hash(list, seed);
    }

    /** Returns them as {@link #parse} reads them. */
    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(",").setEmptyValue("none");
        list.forEach(fault -> text.add(fault.toString()));
        return (seed == 0 ? text : text.add("seed=" + seed)).toString();
    }
}

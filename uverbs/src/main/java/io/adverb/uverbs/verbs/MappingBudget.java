package io.adverb.uverbs.verbs;

import io.adverb.linux.Errno;
import io.adverb.linux.Procfs;
import io.adverb.uverbs.program.Refusal;

/** Counts the rings that this process has mapped. Linux limits a process's mappings, and a JVM that is refused one dies. */
final class MappingBudget {
    private static final int KEPT_FOR_THE_JVM = 4096;
    private static final int USUAL_LIMIT = 65_530;

    private long left;

    MappingBudget(long rings) {
        left = rings;
    }

    static MappingBudget ofThisSystem() {
        String text = Procfs.read("sys/vm/max_map_count").strip();
        long limit = text.isEmpty() ? USUAL_LIMIT : Long.parseLong(text);
        return new MappingBudget(Math.max(limit - KEPT_FOR_THE_JVM, limit / 2));
    }

    void take() {
        Refusal.unless(left > 0, Errno.ENOMEM, "each queue is a mapping, and vm.max_map_count allows no more");
        left--;
    }

    void giveBack() {
        left++;
    }
}

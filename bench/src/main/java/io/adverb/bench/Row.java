package io.adverb.bench;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One line of the table. With a peer the target is for the ratio of subject to peer, and without one for the value. */
record Row(
        String group,
        String name,
        Metric metric,
        Contender subject,
        @Nullable Contender peer,
        Target target) {
    List<Contender> contenders() {
        return peer == null ? List.of(subject) : List.of(subject, peer);
    }
}

package io.adverb.soft.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class IdTableTest {
    @Property(seed = "1", tries = 30)
    void agreesWithAHashMapAboutEveryNumber(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        IdTable<Integer> table = new IdTable<>(random.split(), 8);
        Map<Integer, Integer> model = new HashMap<>();
        for (int step = 0; step < 300; step++) {
            if (model.size() < 128 && random.nextBoolean()) {
                int id = table.add(step);
                assertThat(id).isBetween(1, 255);
                assertThat(model.put(id, step)).isNull();
            } else {
                int id = random.nextInt(256);
                table.remove(id);
                model.remove(id);
            }
            assertThat(table.size()).isEqualTo(model.size());
            assertThat(IntStream.range(0, 512).allMatch(id -> Objects.equals(table.get(id), model.get(id))))
                    .isTrue();
        }
    }

    @Example
    void holdsADevicesWorthOfQueuePairs() {
        IdTable<Integer> table = new IdTable<>(new SplittableRandom(1), 16);
        int[] ids = IntStream.range(0, 1 << 15).map(table::add).toArray();
        assertThat(IntStream.of(ids).map(table::get).toArray())
                .isEqualTo(IntStream.range(0, 1 << 15).toArray());
    }
}

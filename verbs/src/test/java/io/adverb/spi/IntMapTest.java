package io.adverb.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class IntMapTest {
    @Property(seed = "1", tries = 100)
    void agreesWithAHashMap(@ForAll long seed, @ForAll @IntRange(max = 20) int expected) {
        SplittableRandom random = new SplittableRandom(seed);
        int[] keys = random.ints(random.nextInt(2, 60)).toArray();
        keys[0] = 0;
        IntMap<Integer> map = new IntMap<>(expected);
        Map<Integer, Integer> model = new HashMap<>();
        for (int step = 0; step < 300; step++) {
            int key = keys[random.nextInt(keys.length)];
            if (random.nextBoolean()) {
                map.put(key, step);
                model.put(key, step);
            } else {
                map.remove(key);
                model.remove(key);
            }
            int[] wrong = Arrays.stream(keys)
                    .filter(any -> !Objects.equals(map.get(any), model.get(any)))
                    .toArray();
            assertThat(wrong).isEmpty();
        }
    }
}

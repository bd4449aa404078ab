package io.adverb.soft.time;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class TimersTest {
    @Property(seed = "1", tries = 40)
    void runsExactlyWhatAMapOfDeadlinesSaysIsDue(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Timers timers = new Timers();
        List<Integer> ran = new ArrayList<>();
        List<Timer> all = IntStream.range(0, 40)
                .mapToObj(id -> timers.create(() -> ran.add(id)))
                .toList();
        Map<Integer, Long> model = new HashMap<>();
        for (long now = 0; now < 500; now++) {
            int id = random.nextInt(all.size());
            model.remove(id);
            switch (random.nextInt(6)) {
                case 0 -> all.get(id).cancel();
                case 1 -> all.get(id).suspend();
                default -> {
                    model.put(id, now + random.nextInt(100));
                    all.get(id).setAt(model.get(id));
                }
            }
            assertThat(all.get(id).isSet()).isEqualTo(model.containsKey(id));
            long instant = now;
            List<Integer> due = model.keySet().stream()
                    .filter(one -> model.get(one) <= instant)
                    .toList();
            ran.clear();
            assertThat(timers.runDue(now)).isEqualTo(due.size());
            assertThat(ran.stream().sorted().toList())
                    .isEqualTo(due.stream().sorted().toList());
            due.forEach(model::remove);
            assertThat(timers.deadlineNanos())
                    .isBetween(now + 1, model.values().stream().reduce(Long.MAX_VALUE, Math::min));
        }
        all.forEach(Timer::cancel);
        assertThat(timers.deadlineNanos()).isEqualTo(Long.MAX_VALUE);
    }

    @Example
    void aTimerThatKeepsSettingItselfCannotHoldATurn() {
        Timers timers = new Timers();
        Timer[] restless = new Timer[1];
        restless[0] = timers.create(() -> restless[0].setAt(0));
        restless[0].setAt(0);
        assertThat(timers.runDue(0)).isBetween(1, 1000);
        assertThat(restless[0].isSet()).isTrue();
    }
}

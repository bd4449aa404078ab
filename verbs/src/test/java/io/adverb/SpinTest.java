package io.adverb;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.spi.DeviceDriver;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A made-up scheduler, under which a turn of the device takes 500 ns. */
class SpinTest {
    private static final long TURN_NANOS = 500;

    private final List<Long> yieldsAtNanos = new ArrayList<>();
    private long clockNanos;
    private long awayNanos;
    private int turns;
    private boolean canNap = true;
    private int turnsNeeded = Integer.MAX_VALUE;

    private final DeviceDriver driver = (DeviceDriver)
            Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {DeviceDriver.class}, (_, _, _) -> {
                turns++;
                clockNanos += TURN_NANOS;
                return null;
            });

    private final Condition condition = new Condition(true) {
        @Override
        Signal signal() {
            return new Signal();
        }

        @Override
        boolean canNap() {
            return canNap;
        }

        @Override
        boolean holds() {
            return turns >= turnsNeeded;
        }
    };

    @Test
    void aQuickAnswerCostsNoYield() {
        turnsNeeded = 4;
        assertThat(spin().repeat(condition, driver, 7000)).isTrue();
        assertThat(yieldsAtNanos).isEmpty();
    }

    @Test
    void aThreadWithACoreOfItsOwnOffersItNowAndThen() {
        assertThat(spin().repeat(condition, driver, 7000)).isFalse();
        assertThat(yieldsAtNanos).containsExactly(2000L, 4000L, 6000L);
    }

    @Test
    void aThreadThatSharesItsCoreYieldsBeforeEachTurnUntilItIsAloneAgain() {
        Spin spin = spin();
        spin.repeat(condition, driver, 2500);
        yieldsAtNanos.clear();
        clockNanos = 0;
        turns = 0;
        awayNanos = 1500;
        spin.repeat(condition, driver, 8000);
        assertThat(yieldsAtNanos).containsExactly(2000L, 4000L, 6000L);
        assertThat(turns).isEqualTo(4 + 3);

        yieldsAtNanos.clear();
        awayNanos = 0;
        spin.repeat(condition, driver, 3000);
        assertThat(yieldsAtNanos).containsExactly(8000L, 10_000L);
    }

    @Test
    void aMachineWhoseYieldsAreAllSlowIsNotTakenForASharedCore() {
        awayNanos = 1500;
        spin().repeat(condition, driver, 10_000);
        assertThat(yieldsAtNanos).containsExactly(2000L, 5500L, 9000L);
    }

    @ParameterizedTest
    @CsvSource({"2000000, 32000000", "50000000, 100000000"})
    void aHogStopsTheYieldingForABoundedTime(long hogNanos, long penaltyNanos) {
        Spin spin = spin();
        awayNanos = hogNanos;
        spin.repeat(condition, driver, 7000);
        long endNanos = 2000 + hogNanos + penaltyNanos;

        assertThat(spin.repeat(condition, driver, 7000)).as("skipped").isFalse();
        clockNanos = endNanos - 5000;
        spin.repeat(condition, driver, 7000);
        assertThat(yieldsAtNanos).containsExactly(2000L, endNanos);
    }

    @Test
    void besideAHogEachFailedSpinDoublesTheWaitsWithoutOneUntilOneSucceeds() {
        Spin spin = spin();
        awayNanos = 2_000_000;
        assertThat(waitsThatSpin(spin, 14)).containsExactly(0, 2, 6);

        turnsNeeded = 0;
        assertThat(waitsThatSpin(spin, 3)).containsExactly(0, 1, 2);

        turnsNeeded = Integer.MAX_VALUE;
        assertThat(waitsThatSpin(spin, 4)).containsExactly(0, 2);
    }

    @Test
    void aWaitThatCannotNapSpinsBesideAHogToo() {
        canNap = false;
        awayNanos = 2_000_000;
        assertThat(waitsThatSpin(spin(), 3)).containsExactly(0, 1, 2);
    }

    @Test
    void withoutAHogEveryWaitSpins() {
        assertThat(waitsThatSpin(spin(), 3)).containsExactly(0, 1, 2);
    }

    @Test
    void aVirtualThreadTakesOneTurnAndDoesNotSpin() throws Exception {
        turnsNeeded = 2;
        FutureTask<Boolean> wait = new FutureTask<>(() -> Spin.until(condition, driver, 60_000_000_000L));
        Thread.ofVirtual().start(wait);
        assertThat(wait.get()).isFalse();
        assertThat(turns).isOne();
    }

    private List<Integer> waitsThatSpin(Spin spin, int waits) {
        List<Integer> spun = new ArrayList<>();
        for (int wait = 0; wait < waits; wait++) {
            int before = turns;
            spin.repeat(condition, driver, 7000);
            if (turns > before) {
                spun.add(wait);
            }
        }
        return spun;
    }

    private Spin spin() {
        return new Spin(clockNanos, true) {
            @Override
            long nanoTime() {
                return clockNanos;
            }

            @Override
            void yieldCore() {
                yieldsAtNanos.add(clockNanos);
                clockNanos += awayNanos;
            }
        };
    }
}

package io.adverb.soft.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.link.udp.UdpLink;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CountdownTest {
    private static final long HOUR_NANOS = TimeUnit.HOURS.toNanos(1);
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @AutoClose
    private final Link link = UdpLink.open();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theLastSettingCounts(boolean inKernel) throws InterruptedException {
        Countdown countdown = countdown(inKernel);
        countdown.restart(0);
        countdown.restart(HOUR_NANOS);
        Thread sleeper = Thread.ofPlatform().daemon().start(countdown::await);
        assertThat(sleeper.join(Duration.ofMillis(50))).isFalse();

        countdown.restart(1_000_000);

        assertThat(sleeper.join(PATIENCE)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anEndThatNobodyAwaitedEndsOneWait(boolean inKernel) throws InterruptedException {
        Countdown countdown = countdown(inKernel);
        countdown.restart(0);
        assertThat(Thread.ofPlatform().daemon().start(countdown::await).join(PATIENCE))
                .isTrue();

        Thread second = Thread.ofPlatform().daemon().start(countdown::await);

        assertThat(second.join(Duration.ofMillis(50))).isFalse();
        countdown.restart(0);
        assertThat(second.join(PATIENCE)).isTrue();
    }

    @Test
    void oneThatOutlivesItsLinkDoesNotSetAnotherLinksTimer() throws InterruptedException {
        Countdown stale;
        try (Link closed = UdpLink.open()) {
            stale = closed.newCountdown();
        }
        try (Link next = UdpLink.open()) {
            Countdown fresh = next.newCountdown();
            stale.restart(0);
            Thread sleeper = Thread.ofPlatform().daemon().start(fresh::await);
            assertThat(sleeper.join(Duration.ofMillis(50))).isFalse();
            fresh.restart(0);
            assertThat(sleeper.join(PATIENCE)).isTrue();
        }
    }

    private Countdown countdown(boolean inKernel) {
        return inKernel ? link.newCountdown() : new ParkingCountdown(link);
    }
}

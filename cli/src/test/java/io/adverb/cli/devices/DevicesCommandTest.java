package io.adverb.cli.devices;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.cli.Main;
import io.adverb.cli.Outcome;
import org.junit.jupiter.api.Test;

class DevicesCommandTest {
    @Test
    void showsTheSoftwareAdapterWithItsAddressesLimitsAndCapabilities() {
        assertThat(Outcome.ofAdverb("devices").assertSuccess())
                .containsPattern("(?m)^soft, GUID \\p{XDigit}{16}$")
                .containsPattern("port 1: active, RoCE, MTU \\d+, [\\d.]+ Gb/s")
                .containsPattern("GID \\d+ +127\\.0\\.0\\.1\n")
                .containsPattern("message bytes +2 GiB\n")
                .containsSubsequence("capabilities", "ATOMICS", "not supported", "XRC");
    }

    @Test
    void anUnknownDeviceIsNeverReplaced() {
        Outcome.ofAdverb("devices", "--device", "mlx9").assertFailure(1, "'mlx9'", "soft");
        Outcome.ofAdverb("ping", "--device", "mlx9", "localhost").assertFailure(1, "'mlx9'", "soft");

        ProcessBuilder ping = new ProcessBuilder(Child.javaCommand(Main.class, "ping", "localhost"));
        ping.environment().put("ADVERB_DEVICE", "mlx9");
        Child.run(ping).assertFailure(1, "'mlx9'", "soft");
    }
}

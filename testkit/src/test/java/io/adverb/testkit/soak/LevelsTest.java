package io.adverb.testkit.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Device;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LevelsTest {
    @Test
    void devicesThatAreLeftOpenShow() throws IOException {
        Levels before = Levels.now();
        List<Device> leaked =
                Stream.generate(() -> Device.open("soft")).limit(16).toList();
        try {
            for (Device device : leaked) {
                device.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            }
            assertThat(Levels.now().risenSince(before).toString()).contains("descriptors", "threads");
        } finally {
            leaked.forEach(Device::close);
        }
    }

    @Test
    void memoryMayGrowOnlyByTheSlack() {
        Levels before = new Levels(0, 0, 0, 0, 0);
        assertThat(new Levels(1024, 32_768, 100, 2, 4).risenSince(before)).isEmpty();
        assertThat(new Levels(1025, 32_769, 101, 0, 0).risenSince(before))
                .containsExactly("heap KiB rose by 1025", "resident KiB rose by 32769", "mappings rose by 101");
    }
}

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
                device.defaultDomain().allocate(8 << 20).segment().fill((byte) 1);
            }
            assertThat(Levels.now().risenSince(before).toString()).contains("resident", "descriptors", "threads");
        } finally {
            leaked.forEach(Device::close);
        }
    }
}

package io.adverb.soft.link.portable;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.link.Link;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SlotsTest {
    @Test
    void theFirstDevicesCannotBeMistakenForOnesThatShareMemory() {
        List<PortableLink> links = Stream.generate(PortableLink::new).limit(5).toList();
        try {
            assertThat(links.subList(0, 4)).map(Link::slot).containsExactlyInAnyOrder(251, 252, 253, 254);
            assertThat(links.getLast().slot()).isBetween(1, Link.MAX_SLOT);
            links.getFirst().close();
            try (Link next = new PortableLink()) {
                assertThat(next.slot()).isEqualTo(links.getFirst().slot());
            }
        } finally {
            links.forEach(Link::close);
        }
    }
}

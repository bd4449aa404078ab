package io.adverb.interop.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import java.util.regex.Pattern;

/**
 * Packet loss by nftables on the guest's link. It counts packets and draws no lots, so that a test which sends enough is
 * sure to lose some, and never the handshake, which Linux takes five seconds to repeat.
 */
public final class Loss {
    private final Lab lab;

    Loss(Lab lab, int period) {
        this.lab = lab;
        Child nft = lab.host("nft", "-f", "-");
        String rule = "udp dport 4791 numgen inc mod %d %d counter drop".formatted(period, period - 1);
        nft.type("""
                table netdev loss {
                    chain to_guest   { type filter hook egress  device tap2 priority 0; %1$s; }
                    chain from_guest { type filter hook ingress device tap2 priority 0; %1$s; }
                }
                """.formatted(rule));
        nft.finish().assertSuccess();
    }

    /** Asserts that at least this many packets were dropped in each direction. */
    public void assertDroppedEachWay(long packets) {
        String table =
                lab.host("nft", "list", "table", "netdev", "loss").finish().assertSuccess();
        assertThat(Pattern.compile("counter packets (\\d+)").matcher(table).results())
                .as(table)
                .hasSize(2)
                .allMatch(counter -> Long.parseLong(counter.group(1)) >= packets);
    }

    void end() {
        lab.host("nft", "delete", "table", "netdev", "loss").finish().assertSuccess();
    }
}

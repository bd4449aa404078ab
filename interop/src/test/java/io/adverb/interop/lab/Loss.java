package io.adverb.interop.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import java.util.List;
import java.util.regex.Pattern;

/** Packet loss by nftables on the guest's link. A capture still shows the guest's packets that it drops. */
public final class Loss {
    private final Lab lab;

    Loss(Lab lab, String condition) {
        this.lab = lab;
        Child nft = lab.host("nft", "-f", "-");
        String rule = "udp dport 4791 " + condition + " counter drop";
        nft.type("""
                table netdev loss {
                    chain to_guest   { type filter hook egress  device tap2 priority 0; %1$s; }
                    chain from_guest { type filter hook ingress device tap2 priority 0; %1$s; }
                }
                """.formatted(rule));
        nft.finish().assertSuccess();
    }

    /** Returns how many packets were dropped on the way to the guest, and how many on the way from it. */
    public List<Long> dropped() {
        String table =
                lab.host("nft", "list", "table", "netdev", "loss").finish().assertSuccess();
        return Pattern.compile("counter packets (\\d+)")
                .matcher(table)
                .results()
                .map(counter -> Long.valueOf(counter.group(1)))
                .toList();
    }

    /** Asserts that at least this many packets were dropped in each direction. */
    public void assertDroppedEachWay(long packets) {
        assertThat(dropped()).as("packets dropped").hasSize(2).allMatch(count -> count >= packets);
    }

    void end() {
        lab.host("nft", "delete", "table", "netdev", "loss").finish().assertSuccess();
    }
}

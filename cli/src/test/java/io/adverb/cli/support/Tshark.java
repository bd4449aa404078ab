package io.adverb.cli.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.adverb.cli.Child;
import io.adverb.cli.Outcome;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Wireshark's reading of a capture. */
final class Tshark {
    /** Wireshark guesses that some payloads are in these protocols, and then finds fault with them. */
    private static final String GUESSED = "rpcordma smc smb_direct infiniband.eoib fcoib";

    private Tshark() {}

    static void assumeInstalled() {
        assumeTrue(
                System.getenv("CI") != null
                        || Child.run(new ProcessBuilder("sh", "-c", "command -v tshark"))
                                        .status()
                                == 0,
                "tshark is not installed");
    }

    /** Returns the fields of each packet, and insists that each is sound RoCE with right checksums. */
    static List<List<String>> read(Path file, boolean mayBeCutShort, String... fields) {
        List<String> command = new ArrayList<>(List.of("tshark", "-n", "-r", file.toString(), "-T", "fields"));
        command.addAll(List.of("-o", "ip.check_checksum:TRUE", "-o", "udp.check_checksum:TRUE"));
        for (String protocol : GUESSED.split(" ", -1)) {
            command.addAll(List.of("--disable-protocol", protocol));
        }
        command.addAll(List.of("-e", "frame.protocols", "-e", "_ws.expert.message"));
        List.of(fields).forEach(field -> command.addAll(List.of("-e", field)));
        Outcome outcome = Child.run(new ProcessBuilder(command));
        if (!mayBeCutShort || !outcome.err().contains("cut short in the middle of a packet")) {
            outcome.assertSuccess();
        }
        assertThat(outcome.out().lines())
                .allMatch(line -> line.matches("sll:ethertype:ip(v6)?:udp:infiniband(:data)?\t\t.*"));
        return outcome.out()
                .lines()
                .map(line -> List.of(line.split("\t", -1)).subList(2, 2 + fields.length))
                .toList();
    }
}

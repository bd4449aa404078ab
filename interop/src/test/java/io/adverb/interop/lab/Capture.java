package io.adverb.interop.lab;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The RoCE packets on the guest's link, as tshark decodes them. The first question ends the recording. */
public final class Capture {
    /** A display filter for the packets that this machine sent. */
    public static final String FROM_HOST = "eth.src == 02:77:00:00:00:01";

    /** A display filter for the packets that the guest sent. */
    public static final String FROM_GUEST = "eth.src == 02:77:00:00:00:02";

    private static final String END_MARK = "the end of the capture";

    /** Wireshark guesses that some payloads are in these protocols and then finds fault with them, rxe's own too. */
    private static final List<String> GUESSED_PROTOCOLS =
            List.of("rpcordma", "smc", "smb_direct", "infiniband.eoib", "fcoib");

    private final Lab lab;
    private final Path file;
    private final Child tcpdump;

    Capture(Lab lab) {
        this.lab = lab;
        try {
            file = Files.createTempFile("adverb-lab", ".pcap");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String options = "-i tap2 -n -U --immediate-mode -s 4400 -B 65536 -Z root";
        tcpdump = lab.host("sh", "-c", "exec tcpdump " + options + " -w \"$0\" udp port 4791 or 9", file.toString());
        tcpdump.awaitOutput("listening on");
    }

    /** Returns a line for each RoCE packet that matches a display filter, with the fields separated by spaces. */
    public List<String> fields(String filter, String... fields) {
        stop();
        List<String> command = new ArrayList<>(List.of("tshark", "-n", "-r", file.toString(), "-T", "fields"));
        command.addAll(List.of("-E", "separator=/s", "-Y", "udp.dstport == 4791 && (" + filter + ")"));
        GUESSED_PROTOCOLS.forEach(protocol -> command.addAll(List.of("--disable-protocol", protocol)));
        List.of(fields).forEach(field -> command.addAll(List.of("-e", field)));
        return Child.run(new ProcessBuilder(command))
                .assertSuccess()
                .lines()
                .map(String::strip)
                .toList();
    }

    /** Asserts that this machine sent packets, that all decode as InfiniBand, and that Wireshark faults none. */
    public void assertWellFormed() {
        assertThat(fields(FROM_HOST, "frame.protocols", "_ws.malformed", "_ws.expert.message"))
                .isNotEmpty()
                .allMatch(packet -> packet.matches("eth:ethertype:ip(v6)?:udp:infiniband(:data)?"));
    }

    void delete() {
        tcpdump.close();
        try {
            Files.delete(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** tcpdump loses what it has not yet read when it is stopped, so a last packet shows when it has caught up. */
    private void stop() {
        if (!tcpdump.isAlive()) {
            return;
        }
        String sendMark = "echo " + END_MARK + " >/dev/udp/" + Family.IPV4.guest() + "/9";
        do {
            lab.host("bash", "-c", sendMark).finish().assertSuccess();
        } while (tcpdump.isAlive() && !holdsEndMark());
        tcpdump.signal("TERM");
        assertThat(tcpdump.finish().err()).contains("\n0 packets dropped by kernel");
    }

    private boolean holdsEndMark() {
        try {
            return Files.readString(file, ISO_8859_1).contains(END_MARK);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

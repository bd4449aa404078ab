package io.adverb.testkit.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** This process's network namespace, which must be a new one, joined through a router to a far host by jumbo links. */
final class RoutedHosts {
    static final String NEAR = "10.1.0.1";
    static final String FAR = "10.2.0.1";

    final List<String> router;
    final List<String> far;

    RoutedHosts() throws IOException, InterruptedException {
        long routerId = newNamespace();
        long farId = newNamespace();
        router = List.of("nsenter", "-n", "-t", Long.toString(routerId));
        far = List.of("nsenter", "-n", "-t", Long.toString(farId));
        run(List.of(), """
                ip link set lo up
                ip link add eth0 mtu 9000 type veth peer name near mtu 9000 netns %1$d
                ip link add eth0 mtu 9000 netns %2$d type veth peer name far mtu 9000 netns %1$d
                """.formatted(routerId, farId));
        run(router, """
                echo 1 >/proc/sys/net/ipv4/ip_forward
                ip address add 10.1.0.2/24 dev near && ip link set near up
                ip address add 10.2.0.2/24 dev far && ip link set far up
                """);
        run(far, "ip link set lo up");
        configure(far, FAR);
        configure(List.of(), NEAR);
    }

    static void configure(List<String> host, String address) throws IOException, InterruptedException {
        run(host, """
                ip address add %s/24 dev eth0 && ip link set eth0 up
                ip route replace default via %s
                """.formatted(address, address.replaceFirst("1$", "2")));
    }

    static void run(List<String> host, String script) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(host);
        command.addAll(List.of("sh", "-ec", script));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as("%s%n%s", script, printed).isZero();
    }

    /** Its holder reads a pipe from this process, and so ends with it. */
    private static long newNamespace() throws IOException {
        Process holder = new ProcessBuilder("unshare", "-n", "sh", "-c", "echo && exec cat").start();
        assertThat(holder.getInputStream().read())
                .as("a new namespace's greeting")
                .isEqualTo('\n');
        Jvm.keep(holder);
        return holder.pid();
    }
}

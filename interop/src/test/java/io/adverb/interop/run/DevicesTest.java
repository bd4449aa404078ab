package io.adverb.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.cli.Outcome;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The devices of a run: their names, their addresses and their GID tables. */
@Tag("root")
class DevicesTest {
    private final NamespaceHost host = new NamespaceHost("devices");

    @AfterEach
    void removeHost() {
        host.close();
    }

    @Test
    void theGidTableFollowsTheHost() {
        addCable();
        String[] command = Unprivileged.adverbWith(
                "--reuid=0",
                "run",
                CProbe.built(),
                "gids",
                "ip address add 10.79.0.1/24 dev one",
                "ip address add 10.79.1.1/24 dev lo",
                "ip link delete one",
                "ip address add 10.79.2.1/24 dev lo");
        assertThat(host.start(command)
                        .finish()
                        .assertSuccess()
                        .replace("0=::ffff:127.0.0.1 1=::1 ", "")
                        .replace("::ffff:", ""))
                .isEqualTo("2=10.79.0.1 \n2=10.79.0.1 3=10.79.1.1 \n3=10.79.1.1 \n2=10.79.2.1 3=10.79.1.1 \nok\n");
    }

    @Test
    void oneLinkLocalAddressOnTwoInterfacesIsTwoEntriesThatBothWork() {
        addCable();
        asRoot("for end in one two; do ip address add fe80::7/64 dev $end nodad; done");
        String script = "cd /sys/class/infiniband/rxe0/ports/1/gids && for index in $(grep -l ^fe80 *); do"
                + " cat ../gid_attrs/ndevs/$index && $0 traffic $index; done";
        assertThat(run("sh", "-c", script, CProbe.built()).assertSuccess().lines())
                .containsExactlyInAnyOrder("one", "ok", "two", "ok");
    }

    @Test
    void aDatagramLongerThanThePortsMtuIsNotDeliveredAndAPathMtuIsExplained() {
        addCable();
        asRoot("ip address add 10.79.0.1/24 dev one");
        assertThat(run("--address", "10.79.0.1", CProbe.built(), "datagram_sizes")
                        .assertSuccess())
                .isEqualTo("ok\n");
        String script = "cd /sys/class/infiniband/rxe0/ports/1/gids && $0 far ::ffff:10.79.0.2 $(grep -l 0a4f:0001 *)";
        assertThat(run("sh", "-c", script, CProbe.built()).err()).containsOnlyOnce("--address");
    }

    @Test
    void eachNameAndAddressIsADevice() {
        String script = """
                ls /sys/class/infiniband; rdma link | cut -d ' ' -f 2; cat /sys/class/infiniband/*/node_guid | uniq | wc -l
                grep -rl 7f00:0002 /sys/class/infiniband
                rping -s -a 127.0.0.2 -C 1 >/dev/null 2>&1 &
                until rdma res show cm_id | grep LISTEN; do sleep 0.05; done | cut -d ' ' -f 2 | uniq
                rping -c -I 127.0.0.1 -a 127.0.0.2 -C 1 -V >/dev/null 2>&1 && wait $!
                """;
        Outcome outcome =
                run("--name=rxe_0", "--address=127.0.0.1", "--name=mlx5_1", "--address=127.0.0.2", "sh", "-c", script);
        assertThat(outcome.assertSuccess())
                .isEqualTo(
                        "mlx5_1\nrxe_0\nrxe_0/1\nmlx5_1/1\n2\n/sys/class/infiniband/mlx5_1/ports/1/gids/0\nmlx5_1/1\n");
        run("--name=../x", "true").assertFailure(125, "cannot name a device");
        run("--name=a", "--name=b", "true").assertFailure(125, "--address once for each --name");
    }

    @Test
    void twoUsersEachHaveARun() {
        String other = "--reuid=1 --regid=1 --clear-groups";
        try (Child first = host.start(Unprivileged.adverb("run", "--", CProbe.built(), "hold", "echo ready; cat"))) {
            first.awaitOutput("ready");
            host.start(Unprivileged.adverbWith(other, "run", CProbe.built(), "traffic"))
                    .finish()
                    .assertFailure(1, "another user", "127.0.0.2");
            String script =
                    "$0 traffic && { rping -s -C 1 & until rping -c -a 127.0.0.2 -C 1; do sleep 0.1; kill -0 $! || exit; done; } >/dev/null";
            host.start(Unprivileged.adverbWith(
                            other,
                            "run",
                            "--address",
                            "127.0.0.2",
                            "timeout",
                            "20",
                            "sh",
                            "-c",
                            script,
                            CProbe.built()))
                    .finish()
                    .assertSuccess();
        }
    }

    /** Both of its ends are on this host, and have no address. */
    private void addCable() {
        asRoot(
                "ip link add one type veth peer two && for end in one two; do ip link set $end addrgenmode none && ip link set $end up; done");
    }

    private void asRoot(String script) {
        host.start("sh", "-c", script).finish().assertSuccess();
    }

    private Outcome run(String... arguments) {
        String[] line = Stream.concat(Stream.of("run"), Stream.of(arguments)).toArray(String[]::new);
        try (Child child = host.start(Unprivileged.adverb(line))) {
            return child.finish();
        }
    }
}

package io.adverb.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** UCX, libfabric and Open MPI between two hosts, with no setting but the choice of transport. */
@Tag("root")
class MiddlewareTest {
    private static NamespaceHost firstHost;
    private static NamespaceHost secondHost;
    private static RunShell first;
    private static RunShell second;

    @BeforeAll
    static void connectTwoHosts() {
        firstHost = new NamespaceHost("first");
        secondHost = new NamespaceHost("second");
        firstHost.connect("10.78.0.1", secondHost, "10.78.0.2");
        first = new RunShell(firstHost::start, "10.78.0.1");
        second = new RunShell(secondHost::start, "10.78.0.2");
    }

    @AfterAll
    static void removeThem() {
        try (NamespaceHost _ = firstHost;
                NamespaceHost _ = secondHost;
                RunShell _ = first) {
            second.close();
        }
    }

    @Test
    void ucx() {
        String perftest = "ucx_perftest -p PORT -n 50 -w 5 -f ";
        Tool.symmetric(perftest + "-x rc_verbs -d rxe0:1 -t am_lat -s 64", "(?m)^\\s*(Final:)?\\s+50 ")
                .assertWorks(first, second);
        Tool.symmetric("UCX_TLS=rc_verbs,ud_verbs " + perftest + "-t tag_bw -s 200000", "(?m)^\\s*(Final:)?\\s+50 ")
                .assertWorks(first, second);
    }

    @Test
    void libfabric() {
        for (String endpoint : new String[] {"msg", "rdm"}) {
            String pingpong = "fi_pingpong -p verbs -c -I 20 -S 4096 -e " + endpoint;
            new Tool(pingpong + " -B PORT", pingpong + " -P PORT SERVER", "4k +20 +=20").assertWorks(first, second);
        }
    }

    /** A named pipe stands in for ssh. UCX is kept from TCP and shared memory, so the data can only take RDMA. */
    @Test
    void openMpi() throws Exception {
        Unprivileged.copyResource("ranks.c");
        first.run("""
                set -e
                mpicc -o ranks ranks.c
                mkfifo remote
                printf '#!/bin/sh\\nshift; echo "$*" >remote\\n' >remote-shell
                chmod +x remote-shell
                """);
        DeviceSite.Job daemon = second.start("sh remote");
        String output = first.run("mpirun -H 10.78.0.1,10.78.0.2 --mca plm_rsh_agent $PWD/remote-shell --bind-to none"
                + " --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca btl self"
                + " -x UCX_TLS=rc_verbs,ud_verbs,self ./ranks");
        assertThat(output).contains("rank 0 on first: all data correct", "rank 1 on second: all data correct");
        daemon.finish().assertSuccess();
    }
}

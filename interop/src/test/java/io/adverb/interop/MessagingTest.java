package io.adverb.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.interop.lab.Family;
import io.adverb.interop.lab.InLab;
import io.adverb.interop.lab.Lab;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@InLab
@Tag("long")
@Timeout(300)
class MessagingTest {
    private static final Duration PATIENCE = Duration.ofSeconds(280);

    /** The limit binds only a process that lacks CAP_IPC_LOCK. */
    private static final String LOCKING_8_MIB = "prlimit --memlock=8388608 setpriv --bounding-set=-ipc_lock";

    @Test
    void aMessengerOnSoftRoceAndOneOnTheSoftwareAdapterServeEachOther(Lab lab) {
        String guest = Family.IPV4.guest();
        List<String> command = new ArrayList<>(List.of(LOCKING_8_MIB.split(" ")));
        command.addAll(Child.javaCommand(MessagingEnd.class, guest, "0"));
        // The guest's own /tmp hides this machine's.
        command.replaceAll(word ->
                word.equals(System.getProperty("java.class.path")) ? word.replaceAll("(^|:)/", "$1/run/host/") : word);
        Child server = lab.guest(command.toArray(String[]::new)).withPatience(PATIENCE);
        String port = server.awaitOutput("port (\\d+)\n").group(1);

        Child client = lab.java(
                MessagingEnd.class, guest, port, Integer.getInteger("peers", 20).toString());

        assertThat(client.withPatience(PATIENCE).finish().assertSuccess())
                .contains("Messenger[soft]")
                .containsPattern("lease_bytes_read=[1-9]");
        assertThat(server.finish().assertSuccess())
                .contains("Messenger[ibverbs:rxe0]", "lease_bytes_read=1340000")
                .containsPattern("lease_evictions=[1-9]");
    }
}

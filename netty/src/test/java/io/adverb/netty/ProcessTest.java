package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.adverb.netty.PeerProcess.Script;
import io.netty.channel.ChannelOption;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The peer is a process that exits, is paused or is killed. The tests mostly wait, so they run side by side. */
@Tag("slow")
class ProcessTest extends NettyRig {
    static final String[] LINKS = {"shm", "udp"};

    static Stream<Arguments> exits() {
        return Stream.of(
                        Script.CLOSE_AND_EXIT,
                        Script.EXIT_WITHOUT_CLOSING,
                        Script.EXIT_ON_THE_LOOP,
                        Script.CLOSE_IN_A_SHUTDOWN_HOOK,
                        Script.SHUT_DOWN_IN_A_SHUTDOWN_HOOK)
                .flatMap(script -> Arrays.stream(LINKS).map(link -> Arguments.of(script, link)));
    }

    @ParameterizedTest
    @FieldSource("LINKS")
    @Execution(CONCURRENT)
    void aReaderThatStartsTwelveSecondsAfterTheWritersShutdownGetsEverything(String link) throws Exception {
        server.childOption(ChannelOption.AUTO_READ, false).childOption(ChannelOption.SO_RCVBUF, 512 << 10);
        try (PeerProcess writer = new PeerProcess(listen(), link, Script.CLOSE_AND_SHUT_DOWN, 800_000)) {
            Recorder reader = nextChild();
            writer.awaitOutput(PeerProcess.DONE);

            assertThat(reader.channel.closeFuture().await(12, TimeUnit.SECONDS))
                    .as("closed unread")
                    .isFalse();
            reader.channel.config().setAutoRead(true);

            reader.awaitClose();
            reader.expect(noise(800_000));
            writer.awaitCleanExit();
            assertThat(writer.output()).doesNotContain("not have reached");
        }
    }

    @ParameterizedTest
    @FieldSource("LINKS")
    @Execution(CONCURRENT)
    void aPeerThatIsStoppedForTenSecondsGoesOn(String link) throws Exception {
        try (PeerProcess peer = new PeerProcess(listen(), link, Script.ECHO, 0)) {
            Recorder end = nextChild();
            peer.signal("STOP");
            send(end, noise(1 << 20));

            assertThat(end.channel.closeFuture().await(10, TimeUnit.SECONDS))
                    .as("closed by %s", end.failures)
                    .isFalse();
            peer.signal("CONT");

            end.expect(noise(1 << 20));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Execution(CONCURRENT)
    void aSilenceLongerThanThePeerTimeoutFailsTheChannel(boolean setBeforeAccepting) throws Exception {
        if (setBeforeAccepting) {
            server.childOption(AdverbChannelOption.PEER_TIMEOUT, Duration.ofSeconds(3));
        }
        try (PeerProcess peer = new PeerProcess(listen(), "udp", Script.ECHO, 0)) {
            Recorder end = nextChild();
            if (!setBeforeAccepting) {
                end.channel.config().setOption(AdverbChannelOption.PEER_TIMEOUT, Duration.ofSeconds(3));
            }

            peer.signal("STOP");

            end.awaitClose();
            assertThat(end.failures)
                    .singleElement()
                    .asString()
                    .contains("Connection reset: DISCONNECTED", "stopped answering for 3000 ms");
        }
    }

    @ParameterizedTest
    @MethodSource("exits")
    @Execution(CONCURRENT)
    void whatWasWrittenBeforeAnExitArrives(Script script, String link) throws Exception {
        server.childOption(ChannelOption.AUTO_READ, false).childOption(ChannelOption.SO_RCVBUF, 4096);
        try (PeerProcess writer = new PeerProcess(listen(), link, script, 300_000)) {
            Recorder reader = nextChild();
            writer.awaitOutput(PeerProcess.DONE);

            reader.channel.config().setAutoRead(true);

            writer.awaitCleanExit();
            reader.awaitClose();
            if (script == Script.EXIT_WITHOUT_CLOSING || script == Script.EXIT_ON_THE_LOOP) {
                assertThat(reader.failures).singleElement().asString().contains("Connection reset");
                reader.failures.clear();
            }
            reader.expect(noise(300_000));
        }
    }

    @ParameterizedTest
    @FieldSource("LINKS")
    @Execution(CONCURRENT)
    void aKilledPeerClosesTheChannel(String link) throws Exception {
        try (PeerProcess peer = new PeerProcess(listen(), link, Script.ECHO, 0)) {
            Recorder end = nextChild();
            send(end, noise(1 << 20));
            end.expect(noise(1 << 20));

            peer.signal("KILL");

            end.awaitClose();
            assertThat(end.failures).singleElement().isInstanceOf(IOException.class);
        }
    }

    @Test
    @Execution(CONCURRENT)
    void anExitSoonGivesUpOnAReaderThatExitsWithItAndSaysSo() throws Exception {
        try (PeerProcess writer = new PeerProcess(listen(), "auto", Script.EXIT_WITH_AN_OWN_READER_STALLED, 100_000)) {
            writer.awaitCleanExit();

            assertThat(writer.output())
                    .containsPattern(
                            "95904 bytes whose writes had succeeded .* nothing for 2... ms, and the JVM is exiting");
        }
    }
}

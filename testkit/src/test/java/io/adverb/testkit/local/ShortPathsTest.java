package io.adverb.testkit.local;

import static io.adverb.testkit.local.LocalPair.SECOND;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.Completion;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.Status;
import io.adverb.soft.queue.CompletionRing;
import io.adverb.testkit.local.LocalPair.Half;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Streams, short reads and naps, which the seeded runs seldom reach, in virtual time. */
class ShortPathsTest {
    private static final int DEPTH = 128;
    private static final int BUFFER_BYTES = 512;

    private final LocalPair pair = new LocalPair(false).join();
    private final Half near = pair.near;
    private final Half far = pair.far;
    private final Region ours = near.domain.allocate(DEPTH * BUFFER_BYTES);
    private final Region theirs = far.domain.allocate(DEPTH * BUFFER_BYTES, Access.REMOTE_READ);
    private long sent;
    private long received;

    @AfterEach
    void close() {
        pair.close();
    }

    /** The reader lags by a changing amount, so that the lines that the writer claims border on unread slots. */
    @Test
    void aDeepStreamArrivesWholeHoweverFarTheReaderLags() {
        Random random = new Random(1);
        for (int id = 0; id < DEPTH; id++) {
            far.queuePair.receive(id, theirs, offsetOf(id), BUFFER_BYTES);
        }
        long completed = 0;
        for (int round = 0; round < 150; round++) {
            for (int count = random.nextInt(DEPTH); count > 0 && sent - completed < DEPTH; count--) {
                ours.segment().asSlice(offsetOf(sent), BUFFER_BYTES).fill(fillingOf(sent));
                assertThat(near.queuePair.send(sent, ours, offsetOf(sent), lengthOf(sent++)))
                        .isTrue();
            }
            far.queuePair.receiveCompletions().poll(this::checkAndRepost, 1 + random.nextInt(DEPTH));
            completed += near.queuePair.sendCompletions().poll(Completion::orThrow, 1 + random.nextInt(DEPTH));
            if (round % 8 == 0) {
                pair.settle();
            }
        }
        pair.settle();
        far.queuePair.receiveCompletions().poll(this::checkAndRepost, DEPTH);
        assertThat(received).isEqualTo(sent).isGreaterThan(4000);
    }

    @Test
    void aReaderThatHasCaughtUpWithAStreamRestsUntilItAnswers() {
        near.queuePair.receive(0, ours, 0, 64);
        for (int id = 0; id < DEPTH; id++) {
            far.queuePair.receive(id, theirs, 0, 64);
        }
        for (int burst : new int[] {1, 90, 5}) {
            for (int id = 0; id < burst; id++) {
                near.queuePair.send(id, ours, 0, 64);
            }
            assertThat(far.received()).hasSize(burst);
        }

        near.queuePair.send(3, ours, 0, 64);
        assertThat(receivesAtFar().isWorthPolling()).as("resting").isFalse();
        far.queuePair.send(0, theirs, 0, 64);
        far.queuePair.send(1, theirs, 0, 64);
        assertThat(receivesAtFar().isWorthPolling()).as("having answered").isTrue();
    }

    @Test
    void aKeyThatWasJustReadIsRefusedOnceWithdrawn() {
        RemoteRegion remote = theirs.remote();
        pair.settle();
        for (int read = 0; read < 3; read++) {
            theirs.segment().fill((byte) read);
            near.queuePair.read(read, ours, 0, 64, remote, 0);
            assertThat(near.sent()).extracting(Completion::status).containsExactly(Status.SUCCESS);
            assertThat(ours.segment().asSlice(0, 64).toArray(JAVA_BYTE)).containsOnly(read);
        }
        theirs.close();
        far.domain.allocate(DEPTH * BUFFER_BYTES).segment().fill((byte) 9);

        near.queuePair.read(3, ours, 0, 64, remote, 0);
        pair.settle();
        assertThat(near.sent()).extracting(Completion::status).containsExactly(Status.REMOTE_ACCESS_ERROR);
        assertThat(ours.segment().asSlice(0, 64).toArray(JAVA_BYTE)).containsOnly(2);
    }

    @Test
    void aNapEndsAtAMessageAndLeavesTheDoorbellWorking() {
        for (int id = 0; id < 3; id++) {
            far.queuePair.receive(id, theirs, 0, 64);
        }
        near.queuePair.send(0, ours, 0, 64);
        far.process.driver.turn();
        assertThat(far.received()).hasSize(1);
        assertThat(nap()).as("with nothing to come").isFalse();

        near.queuePair.send(1, ours, 0, 64);
        assertThat(nap()).as("with a message there").isTrue();
        assertThat(far.received()).hasSize(1);

        far.process.driver.prepareToSleep();
        assertThat(far.process.link.isReadable()).isFalse();
        near.queuePair.send(2, ours, 0, 64);
        assertThat(far.process.link.isReadable()).isTrue();
        assertThat(far.received()).hasSize(1);
    }

    @Test
    void aNapIsNotTakenOverACompletionThatATurnHasStored() {
        far.queuePair.receive(0, theirs, 0, 64);
        near.queuePair.send(0, ours, 0, 64);
        far.process.driver.turn();
        assertThat(nap()).isTrue();
        assertThat(far.received()).hasSize(1);
    }

    /** Each such poll returns before it comes to the peer's requests, and a real device makes looks in place of turns. */
    @Test
    void aPeerIsServedThoughEveryPollFindsAReadDone() {
        Region target = near.domain.allocate(64, Access.REMOTE_WRITE);
        theirs.segment().fill((byte) 7);
        pair.settle();
        readAndLook();
        for (int write = 0; write < 3; write++) {
            target.segment().fill((byte) 0);
            far.queuePair.write(write, theirs, 0, 64, target.remote(), 0);
            readAndLook();
            readAndLook();
            assertThat(target.segment().toArray(JAVA_BYTE)).containsOnly(7);
        }
    }

    private void readAndLook() {
        near.queuePair.read(0, ours, 0, 64, theirs.remote(), 0);
        assertThat(near.sent()).hasSize(1);
        near.process.driver.engine().pollNeglectedLocal();
    }

    private boolean nap() {
        return far.process.driver.engine().nap(receivesAtFar(), SECOND);
    }

    private CompletionRing receivesAtFar() {
        return far.process.queuePair(far.queuePair.number()).wiring.receiveCompletions();
    }

    private void checkAndRepost(Completion completion) {
        long offset = offsetOf(completion.orThrow().id());
        assertThat(theirs.segment().asSlice(offset, completion.length()).toArray(JAVA_BYTE))
                .hasSize(lengthOf(received))
                .containsOnly(fillingOf(received++));
        far.queuePair.receive(completion.id(), theirs, offset, BUFFER_BYTES);
    }

    private static long offsetOf(long number) {
        return number % DEPTH * BUFFER_BYTES;
    }

    private static int lengthOf(long number) {
        return 1 + (int) (number * 37 % BUFFER_BYTES);
    }

    private static byte fillingOf(long number) {
        return (byte) (1 + number % 251);
    }
}

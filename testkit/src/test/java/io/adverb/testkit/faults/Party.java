package io.adverb.testkit.faults;

import static io.adverb.testkit.faults.SeededRun.check;

import io.adverb.Completion;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionId;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.Status;
import io.adverb.testkit.network.Node;
import java.lang.foreign.ValueLayout;
import java.util.regex.Pattern;

/** One side of a handshake in a {@link HandshakeRun}. Once established, it sends its number to the other. */
final class Party {
    private static final Pattern STORY =
            Pattern.compile("( REJECTED| UNREACHABLE| ESTABLISHED( DISCONNECTED( TIME_WAIT_ENDED)?)?)?");

    final ConnectionId id;
    final QueuePair queuePair;
    final int number;

    /** Whether its program has done nothing to end the connection. */
    boolean willing = true;

    /** Whether its program has closed or rejected it, after which it hears nothing. */
    boolean gone;

    private final Region memory;
    private String story = "";
    private int posted;
    private int completed;
    private boolean sent;
    private boolean received;

    Party(SeededRun run, Node node, ConnectionId id, int number) {
        this.id = id;
        this.number = number;
        queuePair = run.queuePair(node, QueuePairOptions.defaults().sendDepth(1).receiveDepth(1));
        memory = run.region(queuePair.domain(), 2);
        memory.segment().set(ValueLayout.JAVA_BYTE, 1, (byte) number);
        id.setAttachment(this);
    }

    void attach() {
        id.attachQueuePair(queuePair);
        queuePair.receive(0, memory, 0, 1);
        posted++;
    }

    void hear(ConnectionEvent event) {
        story += " " + event.type();
        check(STORY.matcher(story).matches(), "events come once and in order", this);
        if (event.type() == ConnectionEvent.Type.ESTABLISHED) {
            queuePair.send(1, memory, 1, 1);
            posted++;
        }
    }

    /** Takes completions, and returns a count that grows with them and with events. */
    int poll() {
        if (completed < posted) {
            completed += queuePair.sendCompletions().poll(completion -> sent = succeeds(completion), 2);
            completed += queuePair.receiveCompletions().poll(completion -> received = succeeds(completion), 2);
        }
        check(completed <= posted, "a request completes once", this);
        check(!received || memory.segment().get(ValueLayout.JAVA_BYTE, 0) == number, "the peer is the right one", this);
        return completed + story.length();
    }

    void close() {
        willing = false;
        gone = true;
        id.close();
    }

    void disconnect() {
        if (isUp()) {
            willing = false;
            id.disconnect();
        }
    }

    boolean hasHeardNothing() {
        return !gone && story.isEmpty();
    }

    boolean isUp() {
        return !gone && story.endsWith("ESTABLISHED");
    }

    boolean isSettled() {
        return gone || (!story.isEmpty() && completed == posted && (willing || !isUp()));
    }

    void checkAgainst(Party peer) {
        check(!sent || peer.received || peer.gone, "what was sent was received", this, peer);
        check(
                !willing || !peer.willing || (isUp() && sent && received),
                "a connection that both want works",
                this,
                peer);
    }

    @Override
    public String toString() {
        return "party " + number + (gone ? ", gone," : "") + " heard" + story;
    }

    private static boolean succeeds(Completion completion) {
        check(
                completion.isSuccess()
                        || completion.status() == Status.FLUSHED
                        || completion.status() == Status.RETRY_EXCEEDED,
                "a request fails only with its connection",
                completion);
        return completion.isSuccess();
    }
}

package io.adverb.soft.cm;

import io.adverb.AddressVector;
import io.adverb.RdmaException;
import io.adverb.soft.cm.message.Mad;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Flow;
import io.adverb.soft.time.Timer;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages, and repeats those that need an answer. Each host has a window of messages in flight, so that thousands
 * of handshakes at once proceed at the peer's pace instead of overflowing its socket buffer together, again and again.
 */
final class MadSender {
    /** The most that a request's field can announce. */
    static final int MAX_RESENDS = 15;

    /** A stock socket buffer holds about 160 messages. */
    static final int WINDOW = 64;

    /** How long an unanswered message keeps its place in the window. */
    private static final long IN_FLIGHT_NANOS = 20_000_000;

    /** The wait after a message doubles from the first to the longest. */
    enum Patience {
        /** 21 s in all, to outlast a full backlog. */
        REQUEST(20, 2000),
        /** Linux forgets a look-up that it has answered, and takes a repeat that crossed the answer for a new one. */
        LOOKUP(80, 2000),
        /** 8 s in all, as for any peer that falls silent. */
        KNOWN_PEER(20, 640);

        private final long firstNanos;
        private final long longestNanos;

        Patience(long firstMillis, long longestMillis) {
            firstNanos = firstMillis * 1_000_000;
            longestNanos = longestMillis * 1_000_000;
        }
    }

    /** Hears why no answer is coming. */
    interface Sender {
        /** The last repeat went unanswered. */
        void onTimeout();

        /** The network says that the host is out of reach, which may be false. The message is still being repeated. */
        void onUnreachable(boolean portClosed);
    }

    private final CmDevice adapter;
    private final Map<InetAddress, Host> hosts = new HashMap<>();

    MadSender(CmDevice adapter) {
        this.adapter = adapter;
    }

    /** Sends a message once, for which no conversation is kept. */
    void sendOnce(AddressVector vector, Mad message) {
        try (Flow flow = adapter.link().open(vector)) {
            adapter.sendMad(flow, message.segment());
        } catch (RdmaException noWayBack) {
            adapter.link().counters().increment(Counter.SEND_FAILURES);
        }
    }

    /** Returns the sender of one conversation's messages. */
    Line open(AddressVector vector, Sender sender) {
        return new Line(adapter.link().open(vector), vector.destination(), sender);
    }

    void onUnreachable(InetAddress destination, boolean portClosed) {
        Host host = hosts.get(destination);
        if (host != null) {
            // Newest first, or each failure would make room to send a message that is about to fail too.
            for (Line line : List.copyOf(host.unanswered.reversed())) {
                if (line.question != null) {
                    line.sender.onUnreachable(portClosed);
                }
            }
        }
    }

    private static final class Host {
        final SequencedSet<Line> unanswered = new LinkedHashSet<>();
        final SequencedSet<Line> queued = new LinkedHashSet<>();
        int inFlight;

        void fillWindow() {
            while (inFlight < WINDOW && !queued.isEmpty()) {
                queued.removeFirst().transmit();
            }
        }
    }

    private static final class Question {
        final Mad message;
        final Host host;
        final long firstWaitNanos;
        long longestWaitNanos;
        int sends;
        boolean inFlight;
        long resendNanos;
        long promisedUntilNanos;

        Question(Mad message, Host host, Patience patience) {
            this.message = message;
            this.host = host;
            firstWaitNanos = patience.firstNanos;
            longestWaitNanos = patience.longestNanos;
        }

        void leaveWindow() {
            if (inFlight) {
                inFlight = false;
                host.inFlight--;
                host.fillWindow();
            }
        }
    }

    /** One conversation's messages, of which one at a time can wait for an answer. */
    final class Line {
        private final Flow flow;
        private final InetAddress destination;
        private final Sender sender;
        private final Timer timer = adapter.timers().create(this::onTimer);
        private @Nullable Question question;

        private Line(Flow flow, InetAddress destination, Sender sender) {
            this.flow = flow;
            this.destination = destination;
            this.sender = sender;
        }

        void send(Mad message) {
            adapter.sendMad(flow, message.segment());
        }

        /** Sends a message when the window has room, and repeats it until {@link #settle}. */
        void ask(Mad message, Patience patience) {
            Host host = pose(message, patience);
            host.queued.add(this);
            host.fillWindow();
        }

        /** Like {@link #ask}, but only the repeats wait for the window: the process may be about to exit. */
        void askAtOnce(Mad message, Patience patience) {
            pose(message, patience);
            transmit();
        }

        /** Allows the peer the time that it asked for. The repeats that are left spread out, in case its answer is lost. */
        void allow(long serviceNanos) {
            if (question != null) {
                question.longestWaitNanos = Math.max(question.longestWaitNanos, serviceNanos);
                question.promisedUntilNanos = adapter.nowNanos() + serviceNanos;
                question.leaveWindow();
            }
        }

        /** Stops repeating. */
        void settle() {
            Question settled = question;
            if (settled == null) {
                return;
            }
            question = null;
            timer.cancel();
            settled.host.queued.remove(this);
            settled.host.unanswered.remove(this);
            settled.leaveWindow();
            if (settled.host.unanswered.isEmpty()) {
                hosts.remove(destination);
            }
        }

        void close() {
            settle();
            flow.close();
        }

        private Host pose(Mad message, Patience patience) {
            settle();
            Host host = hosts.computeIfAbsent(destination, _ -> new Host());
            host.unanswered.add(this);
            question = new Question(message, host, patience);
            return host;
        }

        private void transmit() {
            Question asked = Objects.requireNonNull(question);
            if (asked.sends > 0) {
                adapter.link().counters().increment(Counter.CM_MESSAGES_RESENT);
            }
            long nowNanos = adapter.nowNanos();
            asked.resendNanos = nowNanos + Math.min(asked.firstWaitNanos << asked.sends, asked.longestWaitNanos);
            asked.sends++;
            asked.inFlight = true;
            asked.host.inFlight++;
            timer.setAt(nowNanos + IN_FLIGHT_NANOS);
            send(asked.message);
        }

        private void onTimer() {
            Question asked = Objects.requireNonNull(question);
            asked.leaveWindow();
            boolean spent = asked.sends > MAX_RESENDS;
            long dueNanos = spent ? Math.max(asked.resendNanos, asked.promisedUntilNanos) : asked.resendNanos;
            if (adapter.nowNanos() < dueNanos) {
                timer.setAt(dueNanos);
            } else if (spent) {
                settle();
                sender.onTimeout();
            } else {
                asked.host.queued.add(this);
                asked.host.fillWindow();
            }
        }
    }
}

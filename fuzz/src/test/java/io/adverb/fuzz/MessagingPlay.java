package io.adverb.fuzz;

import io.adverb.fuzz.GuardedMemory.Zone;
import io.adverb.messaging.DrivenMessenger;
import io.adverb.messaging.Lease;
import io.adverb.messaging.Message;
import io.adverb.messaging.MessagingException;
import io.adverb.messaging.MessengerOptions;
import io.adverb.messaging.Peer;
import io.adverb.testkit.network.Node;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.Logger;

/** The messaging protocol: two messengers work, and the input slips frames of its own in among theirs. */
final class MessagingPlay extends Play {
    private static final Logger LOG = Logger.getLogger("io.adverb.messaging");
    private static final Duration TIMEOUT = Duration.ofSeconds(1);
    private static final int LIMIT_BYTES = 40_000;
    private static final int BUDGET_BYTES = 1 << 20;
    private static final MessengerOptions OPTIONS =
            MessengerOptions.defaults().maxMessageBytes(LIMIT_BYTES).bufferBudgetBytes(BUDGET_BYTES);

    private final List<Node> nodes =
            List.of(network.addHost().addNode(), network.addHost().addNode());
    private final List<DrivenMessenger> sides = nodes.stream()
            .map(node -> new DrivenMessenger(node.device(), OPTIONS, network::nowNanos))
            .toList();
    private final InetSocketAddress address =
            new InetSocketAddress(nodes.getFirst().host().ipv4(), 7000);
    private final GuardedMemory memory = new GuardedMemory();
    private final List<Lease> leases = sides.stream()
            .map(side -> side.messenger.offer(memory.zone(Zone.READ_ONLY)))
            .toList();
    private final Set<Peer> watched = Collections.newSetFromMap(new IdentityHashMap<>());
    private final List<CompletableFuture<?>> futures = new ArrayList<>();
    private final List<byte[]> targets = new ArrayList<>();
    private final List<String> harm = new ArrayList<>();

    MessagingPlay(Input input) {
        super(input);
        LOG.setFilter(entry -> {
            if (entry.getLevel().equals(Level.SEVERE)) {
                harm.add(entry.getMessage() + ": " + entry.getThrown());
            }
            return false;
        });
        sides.getFirst().messenger.listen(address, this::handle);
    }

    @Override
    void step() {
        int side = input.below(2);
        Peer peer = connectedPeer(side);
        byte[] data = new byte[input.below(Math.min(LIMIT_BYTES, 2 << input.below(16)))];
        switch (input.below(8)) {
            case 0, 1 -> watch("a reply", peer.callAsync(data, TIMEOUT));
            case 2 -> {
                try {
                    peer.trySend(MemorySegment.ofArray(data));
                } catch (MessagingException e) {
                    note(e);
                }
            }
            case 3 -> {
                targets.add(new byte[input.below(GuardedMemory.ZONE_BYTES)]);
                watch(
                        "a read",
                        peer.readAsync(
                                leases.get(1 - side).handle(), 0, MemorySegment.ofArray(targets.getLast()), TIMEOUT));
            }
            case 4 -> futures.get(input.below(futures.size())).cancel(true);
            case 5 -> passTime();
            default ->
                DrivenMessenger.inject(peer, input, leases.get(input.below(2)).handle());
        }
        turn(input.below(4));
    }

    @Override
    void judge() {
        turn(8);
        byte[] greeting = {1, 2, 3};
        CompletableFuture<byte[]> reply =
                sides.getLast().messenger.connect(address).callAsync(greeting, TIMEOUT);
        turn(30);
        check(Arrays.equals(reply.getNow(null), greeting), "an honest peer is not served");
        sides.forEach(DrivenMessenger::abortPeers);
        turn(2);
        for (DrivenMessenger side : sides) {
            try {
                side.messenger.close();
            } catch (MessagingException e) {
                note(e);
            }
            check(side.messenger.counters().get("buffer_bytes") == 0, "a buffer outlives its connection");
            check(side.messenger.counters().get("lease_bytes") == 0, "a registration outlives its connection");
        }
        check(futures.stream().allMatch(CompletableFuture::isDone), "a future outlives its connection");
        check(harm.isEmpty(), harm.toString());
        targets.forEach(GuardedMemory::checkShowsNoGuard);
        memory.check();
        nodes.forEach(Play::checkInvariants);
    }

    private void handle(Message message) {
        if (message.length() > LIMIT_BYTES) {
            harm.add("a message past the limit was taken");
        }
        if (message.isRequest()) {
            message.replyLater(CompletableFuture.completedFuture(message.bytes()));
        }
    }

    private Peer connectedPeer(int side) {
        while (true) {
            for (Peer peer : sides.get(side).peers()) {
                if (watched.add(peer)) {
                    watch("a clean end", peer.closed());
                }
                if (!peer.closed().isDone()) {
                    return peer;
                }
            }
            sides.getLast().messenger.connect(address, this::handle);
            turn(8);
        }
    }

    private void turn(int times) {
        for (int time = 0; time < times; time++) {
            network.runFor(Duration.ofNanos(25_000));
            for (DrivenMessenger side : sides) {
                side.step();
                check(side.messenger.counters().get("buffer_bytes") <= BUDGET_BYTES, "the budget is passed");
            }
        }
    }

    private void watch(String success, CompletableFuture<?> future) {
        futures.add(future);
        var _ = future.whenComplete((_, failure) -> {
            if (failure == null) {
                REACHED.add(success);
            } else if (failure instanceof MessagingException known) {
                note(known);
            } else if (failure.getCause() instanceof MessagingException known) {
                note(known);
            }
        });
    }

    /** A failure with a cause is an exception that the module did not expect. */
    private void note(MessagingException failure) {
        if (failure.getCause() != null) {
            harm.add(failure.getCause() + " at "
                    + Arrays.toString(failure.getCause().getStackTrace()));
        }
        String[] rule = failure.getMessage().split("broken by ", -1);
        REACHED.add(
                rule.length > 1
                        ? rule[1].replaceAll("-?\\d+|[A-Z_]{3,}", "N")
                        : failure.reason().name());
    }
}

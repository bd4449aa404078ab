package io.adverb.testkit.local;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.adverb.Access;
import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.Status;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.testkit.local.LocalPair.Half;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

/** Two threads' calls of the public API that race through shared memory, on a connection that has just been used. */
final class RaceScene implements AutoCloseable {
    /** What each thread does and then reports, and which two reports must never go together. */
    record Race(Supplier<String> near, Supplier<String> far, BiPredicate<String, String> isHarm) {
        /** A race whose only harm is that a thread reports {@link #WRONG}. */
        Race(Supplier<String> near, Supplier<String> far) {
            this(near, far, (_, _) -> false);
        }
    }

    static final Map<String, Function<RaceScene, Race>> ALL = new TreeMap<>(Map.ofEntries(
            Map.entry("publish a plain send", scene -> scene.publish(false)),
            Map.entry("publish any other request", scene -> scene.publish(true)),
            Map.entry("read what a write has left", RaceScene::readAfterWrite),
            Map.entry("reuse a buffer that was named", RaceScene::reuseAfterCompletion),
            Map.entry("reuse a slot of responses", RaceScene::reuseResponseSlot),
            Map.entry("publish a refusal", RaceScene::refuse),
            Map.entry("sleep as a message comes", RaceScene::sleepForMessage),
            Map.entry("sleep as an acknowledgement comes", RaceScene::sleepForAcknowledgement),
            Map.entry("nap as a message comes", scene -> scene.nap(false)),
            Map.entry("nap as the doorbell rings", scene -> scene.nap(true)),
            Map.entry("answer the doorbell as it rings again", RaceScene::answerDoorbell),
            Map.entry("publish a key", RaceScene::publishKey),
            Map.entry("withdraw a key from a reader", scene -> scene.withdrawFromReader(true)),
            Map.entry("end a connection under a reader", scene -> scene.withdrawFromReader(false)),
            Map.entry("withdraw a key that was named", scene -> scene.withdrawNamed(true)),
            Map.entry("flush a send that was named", scene -> scene.withdrawNamed(false)),
            Map.entry("read an index and then its data", RaceScene::readInOrder)));

    static final String WRONG = "wrong";

    private static final String FINE = "fine";
    private static final String ASLEEP = "asleep";
    private static final String WOKE = "woke the peer";
    private static final long VALUE = 0x1111;
    private static final long REUSED = 0x2222;
    private static final int NAMED_BYTES = 4096;
    private static final int FRAGMENT_BYTES = 64 << 10;

    private final LocalPair pair = new LocalPair(true).join();
    private final Half near = pair.near;
    private final Half far = pair.far;
    private final MemoryPools pools;
    private final Region source;
    private final Region target;

    RaceScene(MemoryPools pools) {
        this.pools = pools;
        pools.beginRun();
        source = register(near, true, NAMED_BYTES);
        target = register(far, true, NAMED_BYTES);
        for (int round = 0; round < 2; round++) {
            far.queuePair.receive(0, target, 0, NAMED_BYTES);
            near.queuePair.send(0, source, 0, 64);
            far.process.driver.turn();
            far.received();
            near.process.driver.turn();
            near.sent();
        }
        List.of(near, far).forEach(half -> half.process.driver.turn());
    }

    @Override
    public void close() {
        pair.close();
    }

    /** One message is there already, so that the poller's first look, with its fence, is not at the second. */
    private Race publish(boolean other) {
        Runnable send = other
                ? () -> near.queuePair.post(new Batch().send(0, source, 0, 64).solicited())
                : () -> near.queuePair.send(0, source, 0, 64);
        far.queuePair.receive(0, target, 0, NAMED_BYTES);
        far.queuePair.receive(0, target, 0, NAMED_BYTES);
        store(source, VALUE);
        send.run();
        return new Race(doing(send), () -> judge(far, far.received(), 64, target));
    }

    private Race readAfterWrite() {
        store(source, VALUE);
        near.queuePair.write(0, source, 0, 64, target.remote(), 0);
        store(source, 0);
        return new Race(() -> near.sent().isEmpty() ? FINE : read(target.remote()), doing(far::received));
    }

    private Race reuseAfterCompletion() {
        postNamed();
        return new Race(
                doing(() -> near.sent().forEach(_ -> store(source, REUSED))),
                () -> judge(far, far.received(), NAMED_BYTES, target));
    }

    private Race withdrawNamed(boolean closesRegion) {
        postNamed();
        return new Race(
                doing(() -> withdrawAndReuse(near, source, closesRegion)),
                () -> judge(far, far.received(), NAMED_BYTES, target));
    }

    private Race withdrawFromReader(boolean closesRegion) {
        store(target, VALUE);
        RemoteRegion remote = target.remote();
        return new Race(() -> read(remote), doing(() -> withdrawAndReuse(far, target, closesRegion)));
    }

    /** The key is foreseen, as it would be if it came through a ring that gave no order. */
    private Race publishKey() {
        MemorySegment memory = pools.take(true, Long.BYTES).fill((byte) 0);
        far.process.link.reseed(0);
        Region trial = register(far, false, Long.BYTES);
        RemoteRegion remote = new RemoteRegion(memory.address(), trial.remote().key(), Long.BYTES);
        trial.close();
        far.process.link.reseed(0);
        return new Race(() -> read(remote), doing(() -> {
            TracedAccess.set(memory, JAVA_LONG, 0, VALUE);
            far.domain.register(memory, Access.REMOTE_READ);
        }));
    }

    private Race readInOrder() {
        return new Race(
                () -> {
                    near.queuePair.read(0, source, 0, Long.BYTES, target.remote(), 0);
                    near.queuePair.read(1, source, 64, Long.BYTES, target.remote(), 64);
                    return verdict(word(source, 0) <= word(source, 64));
                },
                doing(() -> {
                    TracedAccess.set(target.segment(), JAVA_LONG, 64, VALUE);
                    TracedAccess.releaseFence("the program's");
                    store(target, VALUE);
                }));
    }

    /** The read is longer than the ring, which is full. */
    private Race reuseResponseSlot() {
        int bytes = 5 * FRAGMENT_BYTES;
        Region remote = register(far, false, bytes);
        Region local = register(near, false, bytes);
        for (int at = 0; at < bytes; at += FRAGMENT_BYTES) {
            remote.segment().set(JAVA_LONG, at, VALUE + at);
        }
        near.queuePair.read(0, local, 0, bytes, remote.remote(), 0);
        far.received();
        far.received();
        return new Race(
                () -> {
                    near.process.driver.turn();
                    for (int at = 0; at < bytes; at += FRAGMENT_BYTES) {
                        if (word(local, at) != 0 && word(local, at) != VALUE + at) {
                            return WRONG;
                        }
                    }
                    return verdict(near.queuePair.failure() == null);
                },
                doing(far.process.driver::turn));
    }

    private Race refuse() {
        near.queuePair.write(0, source, 0, 8, target.remote(), 0);
        near.queuePair.write(1, source, 0, 8, new RemoteRegion(target.remote().address(), 1, 8), 0);
        return new Race(
                () -> {
                    near.process.driver.prepareToSleep();
                    return untraced(() -> near.sent().stream()
                            .allMatch(one ->
                                    one.status() == (one.id() == 0 ? Status.SUCCESS : Status.REMOTE_ACCESS_ERROR)));
                },
                doing(far.process.driver::turn));
    }

    private Race sleepForMessage() {
        far.queuePair.receive(0, target, 0, NAMED_BYTES);
        return sleepRace(() -> near.queuePair.send(0, source, 0, 64), far::received);
    }

    private Race sleepForAcknowledgement() {
        near.queuePair.receive(0, source, 0, NAMED_BYTES);
        far.queuePair.send(0, target, 0, 64);
        return sleepRace(
                () -> {
                    near.received();
                    near.received();
                },
                far::sent);
    }

    private Race nap(boolean throughDoorbell) {
        QueuePair sender = throughDoorbell ? near.createQueuePair() : near.queuePair;
        if (throughDoorbell) {
            pair.join(sender, far.createQueuePair());
            near.queuePair.write(0, source, 0, 8, target.remote(), 0);
            far.process.driver.turn();
        }
        QueuePairContext napper = far.process.queuePair(far.queuePair.number());
        LocalRun.check(far.process.driver.engine().activeLocalCount() == 1, "nobody would nap");
        return new Race(
                () -> {
                    sender.send(0, source, 0, 64);
                    return SharedRings.napNumber(napper) != 0 ? WOKE : FINE;
                },
                () -> far.process.driver.engine().nap(napper.wiring.receiveCompletions(), LocalPair.SECOND)
                        ? FINE
                        : ASLEEP,
                (ringer, sleeper) -> sleeper.equals(ASLEEP) && !ringer.equals(WOKE));
    }

    private Race answerDoorbell() {
        QueuePair nearSecond = near.createQueuePair();
        QueuePair farSecond = far.createQueuePair();
        pair.join(nearSecond, farSecond);
        farSecond.receive(0, target, 0, NAMED_BYTES);
        near.queuePair.write(0, source, 0, 8, target.remote(), 0);
        far.process.link.receive(null, 0);
        Race race = sleepRace(
                () -> nearSecond.send(0, source, 0, 64), () -> LocalPair.poll(farSecond.receiveCompletions()));
        return new Race(
                race.near,
                () -> {
                    far.process.driver.turn();
                    return race.far.get();
                },
                race.isHarm);
    }

    private Race sleepRace(Runnable news, Supplier<List<Completion>> awaited) {
        return new Race(
                () -> {
                    news.run();
                    return far.process.link.isReadable() ? WOKE : FINE;
                },
                () -> {
                    long nanos = far.process.driver.prepareToSleep() - pair.host.nowNanos;
                    TracedAccess.trace = null;
                    return nanos > 100 * LocalPair.MILLISECOND && awaited.get().isEmpty() ? ASLEEP : FINE;
                },
                (ringer, sleeper) -> sleeper.equals(ASLEEP) && !ringer.equals(WOKE));
    }

    private void postNamed() {
        store(source, VALUE);
        far.queuePair.receive(0, target, 0, NAMED_BYTES);
        near.queuePair.send(0, source, 0, NAMED_BYTES);
    }

    private String read(RemoteRegion remote) {
        near.queuePair.read(0, source, 0, Long.BYTES, remote, 0);
        TracedAccess.trace = null;
        return judge(near, near.sent(), Long.BYTES, source);
    }

    private Region register(Half half, boolean shared, int bytes) {
        return half.domain.register(pools.take(shared, bytes).fill((byte) 0), Access.REMOTE_READ, Access.REMOTE_WRITE);
    }

    private static void withdrawAndReuse(Half owner, Region region, boolean closesRegion) {
        MemorySegment memory = region.segment();
        if (closesRegion) {
            region.close();
        } else {
            owner.queuePair.modify(QueuePairAttributes.to(QueuePair.State.ERROR));
        }
        TracedAccess.set(memory, JAVA_LONG, 0, REUSED);
    }

    /** Nothing need have come, but what has must be whole. */
    private static String judge(Half half, List<Completion> completions, long bytes, Region region) {
        TracedAccess.trace = null;
        return verdict(half.queuePair.failure() == null
                && completions.stream().allMatch(one -> one.length() == bytes && word(region, 0) == VALUE));
    }

    private static String untraced(BooleanSupplier isFine) {
        TracedAccess.trace = null;
        return verdict(isFine.getAsBoolean());
    }

    private static String verdict(boolean fine) {
        return fine ? FINE : WRONG;
    }

    private static Supplier<String> doing(Runnable calls) {
        return () -> {
            calls.run();
            return FINE;
        };
    }

    private static void store(Region region, long value) {
        TracedAccess.set(region.segment(), JAVA_LONG, 0, value);
    }

    private static long word(Region region, long offset) {
        return region.segment().get(JAVA_LONG, offset);
    }
}

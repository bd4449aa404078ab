package io.adverb.conformance;

import io.adverb.Capability;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One rule, checked on fresh devices. */
public final class Case {
    /** How a case ended, if it did not fail. */
    public enum Verdict {
        PASSED,
        /** The device lacks a capability that the case needs, and refuses it as it should. */
        REFUSED,
        /** The rig cannot show the rule. */
        SKIPPED
    }

    /** A verdict, with the reason for any but a pass. */
    public record Outcome(Verdict verdict, String reason) {}

    /** Ends a case early, without failing it. */
    static final class Excused extends RuntimeException {
        final transient Outcome outcome;

        Excused(Verdict verdict, String reason) {
            super(reason);
            outcome = new Outcome(verdict, reason);
        }
    }

    private static final Duration LIMIT = Duration.ofMinutes(3);
    private static final ScopedValue<Duration> PATIENCE = ScopedValue.newInstance();

    private final Class<? extends Area> area;
    private final Method method;
    private final Checks checks;

    private Case(Class<? extends Area> area, Method method) {
        this.area = area;
        this.method = method;
        checks = method.getAnnotation(Checks.class);
    }

    /** Returns the cases of a tier and of those before it. */
    public static List<Case> upTo(Tier tier) {
        return Stream.of(
                        DeviceQueries.class,
                        Messages.class,
                        Posting.class,
                        Atomics.class,
                        ErrorStatuses.class,
                        States.class,
                        Completions.class,
                        SharedReceives.class,
                        UnreliableConnections.class,
                        UnreliableDatagrams.class,
                        MulticastGroups.class,
                        Regions.class,
                        MemorySafety.class,
                        MemoryWindows.class,
                        Pools.class,
                        Closing.class,
                        Waiting.class,
                        Connections.class,
                        Endings.class,
                        Handshakes.class,
                        ConnectionIds.class,
                        DatagramServices.class,
                        Scale.class,
                        Counts.class)
                .flatMap(Case::of)
                .filter(found -> found.checks.tier().compareTo(tier) <= 0)
                .toList();
    }

    /** Returns the area and the rule, as in {@code Messages.writesLandAtTheirOffset}. */
    public String name() {
        return area.getSimpleName() + "." + method.getName();
    }

    public boolean canBeSimulated() {
        return !checks.realOnly();
    }

    /** Runs the case on a new rig. A broken rule or a hang throws {@link AssertionError}. */
    public Outcome run(Supplier<? extends Rig> rigs) throws Exception {
        return run(rigs, Area.PATIENCE);
    }

    Outcome run(Supplier<? extends Rig> rigs, Duration patience) throws Exception {
        Callable<Outcome> work = () -> ScopedValue.where(PATIENCE, patience).call(() -> runHere(rigs));
        return new ThreadJob<>(Thread.ofPlatform().daemon(), work, LIMIT).join();
    }

    /** Returns how long the running case waits for a completion or an event that some device is known never to give. */
    static Duration patience() {
        return PATIENCE.orElse(Area.PATIENCE);
    }

    private Outcome runHere(Supplier<? extends Rig> rigs) throws Exception {
        try (Rig rig = rigs.get()) {
            Area instance = area.getDeclaredConstructor(Rig.class).newInstance(rig);
            for (Capability capability : checks.needs()) {
                instance.need(capability);
            }
            method.invoke(instance);
            return new Outcome(Verdict.PASSED, "");
        } catch (Excused excused) {
            return excused.outcome;
        } catch (InvocationTargetException e) {
            return switch (e.getCause()) {
                case Excused excused -> excused.outcome;
                case Error error -> throw error;
                case Exception exception -> throw exception;
                case null, default -> throw e;
            };
        }
    }

    private static Stream<Case> of(Class<? extends Area> area) {
        return Arrays.stream(area.getDeclaredMethods())
                .filter(method -> method.isAnnotationPresent(Checks.class))
                .sorted(Comparator.comparing(Method::getName))
                .map(method -> new Case(area, method));
    }
}

package io.adverb.conformance;

import io.adverb.Device;
import io.adverb.Port;
import io.adverb.RdmaException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/** Runs the conformance suite on a device. Exits with 0 if all is well, 1 if a case failed and 2 if it cannot start. */
public final class ConformanceMain {
    private static final String USAGE = """
            usage: DEVICE ADDRESS [--quick | --heavy] [--known FILE] [NAME...]

              DEVICE    a name such as soft or ibverbs:rxe0
              ADDRESS   an IP address of that device, on which it talks to itself
              --quick   a case or two from each area
              --heavy   also the largest sizes, which need over 4 GiB of memory that can be pinned
              --known   a list of the cases that the device is known to fail, and how
              NAME      only the cases whose names contain this, such as Windows
            """;

    private ConformanceMain() {}

    public static void main(String[] arguments) {
        System.exit(run(List.of(arguments), System.out));
    }

    static int run(List<String> arguments, PrintStream out) {
        List<String> words = new ArrayList<>(arguments);
        Tier tier = words.remove("--quick") ? Tier.QUICK : words.remove("--heavy") ? Tier.HEAVY : Tier.FULL;
        int known = words.indexOf("--known");
        String knownFile = known < 0 || known == words.size() - 1 ? null : words.remove(known + 1);
        if (knownFile != null) {
            words.remove(known);
        }
        if (words.size() < 2 || words.stream().anyMatch(word -> word.startsWith("-"))) {
            out.print(USAGE);
            return 2;
        }
        String device = words.get(0);
        List<Case> cases = select(tier, words.subList(2, words.size()));
        InetAddress address;
        Differences differences;
        try {
            differences = knownFile == null ? Differences.NONE : Differences.read(Path.of(knownFile));
            address = InetAddress.ofLiteral(words.get(1));
            checkAddress(device, address);
        } catch (IllegalArgumentException | RdmaException e) {
            out.println(e.getMessage());
            return 2;
        }
        if (cases.isEmpty()) {
            out.println("no case has such a name: leave out the names to see them all");
            return 2;
        }
        return report(cases, () -> Rig.of(() -> Device.open(device), address), differences, out);
    }

    private static void checkAddress(String name, InetAddress address) {
        try (Device device = Device.open(name)) {
            Port port = device.ports().getFirst();
            List<InetAddress> gids = port.gids();
            if (port.linkLayer() == Port.LinkLayer.INFINIBAND) {
                // The address is that of an IPoIB interface, and binding says so if it is not this device's.
                device.listen(new InetSocketAddress(address, 0)).close();
            } else if (!gids.contains(address)) {
                throw new IllegalArgumentException(address.getHostAddress() + " is not an address of " + name
                        + ": use one of "
                        + gids.stream().map(InetAddress::getHostAddress).toList());
            }
        }
    }

    private static List<Case> select(Tier tier, List<String> names) {
        return Case.upTo(tier).stream()
                .filter(found -> names.isEmpty() || names.stream().anyMatch(found.name()::contains))
                .toList();
    }

    static int report(List<Case> cases, Supplier<Rig> rigs, Differences differences, PrintStream out) {
        Map<Case.Verdict, Integer> counts = new EnumMap<>(Case.Verdict.class);
        int differed = 0;
        int failed = 0;
        for (Case next : cases) {
            long startNanos = System.nanoTime();
            try {
                Case.Outcome outcome = differences.run(next, rigs);
                counts.merge(outcome.verdict(), 1, Integer::sum);
                out.printf(
                        "%-7s %s (%d ms) %s%n",
                        outcome.verdict().name().toLowerCase(Locale.ROOT),
                        next.name(),
                        (System.nanoTime() - startNanos) / 1_000_000,
                        outcome.reason());
            } catch (Exception | AssertionError | InternalError e) {
                String cause = differences.causeOf(next, e);
                if (cause == null) {
                    failed++;
                    out.println("FAILED  " + next.name());
                    e.printStackTrace(out);
                } else {
                    differed++;
                    out.println("differs " + next.name() + " " + cause);
                }
            }
        }
        out.printf(
                "%d passed, %d refused for a missing capability, %d skipped, %d known to differ, %d failed%n",
                counts.getOrDefault(Case.Verdict.PASSED, 0),
                counts.getOrDefault(Case.Verdict.REFUSED, 0),
                counts.getOrDefault(Case.Verdict.SKIPPED, 0),
                differed,
                failed);
        return failed == 0 ? 0 : 1;
    }
}

package io.adverb.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Capability;
import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.testkit.network.Host;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Runs the conformance suite on the software adapter. */
class ConformanceTest {
    /** These take seconds and gigabytes. {@code -Dlargest} runs them on every link. */
    private static final Set<String> LARGEST = Set.of(
            "Scale.everyVerbCarriesTheLongestMessage",
            "MemorySafety.aTruncatedFileFailsTheRequestsOnceTheCodeIsCompiled",
            "Counts.regionsAndWindowsStopAtTheirLimits");

    @TestFactory
    Stream<DynamicTest> overUdp() {
        return tests(Case.upTo(Tier.QUICK).stream(), () -> loopback("127.0.0.1"));
    }

    @TestFactory
    @Tag("slow")
    Stream<DynamicTest> theRestOverUdp() {
        List<String> quick = Case.upTo(Tier.QUICK).stream().map(Case::name).toList();
        return tests(fullButLargest().filter(found -> !quick.contains(found.name())), () -> loopback("127.0.0.1"));
    }

    @TestFactory
    @Tag("slow")
    Stream<DynamicTest> heavyOverUdp() {
        return tests(restBut(LARGEST), () -> loopback("127.0.0.1"));
    }

    @TestFactory
    Stream<DynamicTest> overSharedMemory() {
        return tests(fullButLargest(), () -> loopback("127.0.0.1", LinkType.SHARED_MEMORY));
    }

    @TestFactory
    @Tag("slow")
    Stream<DynamicTest> heavyOverSharedMemory() {
        return tests(
                restBut(Set.of("Counts.regionsAndWindowsStopAtTheirLimits")),
                () -> loopback("127.0.0.1", LinkType.SHARED_MEMORY));
    }

    @TestFactory
    Stream<DynamicTest> overUdpOnIpv6() {
        Stream<Case> cases = Stream.concat(
                Case.upTo(Tier.QUICK).stream().filter(found -> !found.name().startsWith("MulticastGroups.")),
                Case.upTo(Tier.FULL).stream()
                        .filter(found -> found.name().equals("UnreliableDatagrams.theHeaderIsThePacketsIpHeader")));
        return tests(cases, () -> loopback("::1"));
    }

    @TestFactory
    @Tag("slow")
    Stream<DynamicTest> overThePortableLink() {
        Stream<Case> cases = Boolean.getBoolean("largest") ? Case.upTo(Tier.HEAVY).stream() : fullButLargest();
        return cases.map(next -> DynamicTest.dynamicTest(next.name(), () -> {
            Case.Outcome outcome = next.run(() -> loopback("127.0.0.1", LinkType.PORTABLE));
            assertThat(outcome.reason()).matches("|the device lacks (MULTICAST|MULTICAST_IPV6|IP_HEADER_FIELDS)");
        }));
    }

    @TestFactory
    Stream<DynamicTest> simulated() {
        return tests(simulable(), () -> new SimulatedRig(Host::ipv4, Set.of()));
    }

    @TestFactory
    Stream<DynamicTest> simulatedOnIpv6() {
        return tests(simulable(), () -> new SimulatedRig(Host::ipv6, Set.of()));
    }

    /** Any case that leans on a capability without naming it fails here. */
    @Test
    void aDeviceWithoutCapabilitiesRefusesThemAndPassesTheRest() throws Exception {
        // The cases take these three for granted. Only iWARP and EFA lack them.
        EnumSet<Capability> missing = EnumSet.complementOf(EnumSet.of(
                Capability.RELIABLE_CONNECTIONS, Capability.SEND_WITH_IMMEDIATE, Capability.WRITE_WITH_IMMEDIATE));
        List<Case.Verdict> verdicts = new ArrayList<>();
        for (Case next : simulable().toList()) {
            verdicts.add(next.run(() -> new SimulatedRig(Host::ipv4, missing)).verdict());
        }
        assertThat(verdicts).containsOnly(Case.Verdict.PASSED, Case.Verdict.REFUSED);
    }

    @Test
    void theCommandRunsChosenCasesOnANamedDevice() {
        assertThat(command(0, "soft", "127.0.0.1", "--quick", "Atomics"))
                .contains("passed  Atomics.fetchAndAdd", "1 passed", "0 failed");
        assertThat(command(2, "soft")).startsWith("usage");
        assertThat(command(2, "soft", "127.0.0.1", "--fast")).startsWith("usage");
        assertThat(command(2, "firm", "127.0.0.1")).contains("no device named 'firm'");
        assertThat(command(2, "soft", "203.0.113.77")).contains("use one of", "127.0.0.1");
        assertThat(command(2, "soft", "127.0.0.1", "Nonsense")).contains("no case");
    }

    @Test
    void aBrokenRuleFailsTheRun() {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        List<Case> cases = Case.upTo(Tier.QUICK).stream()
                .filter(found -> found.name().contains("thePortDescribes"))
                .toList();
        // The devices do not have the address that the rig claims for them.
        int status = ConformanceMain.report(
                cases,
                () -> loopback("203.0.113.77"),
                Differences.NONE,
                new PrintStream(text, true, StandardCharsets.UTF_8));
        assertThat(status).isOne();
        assertThat(text.toString(StandardCharsets.UTF_8)).contains("FAILED", "GID table", "1 failed");
    }

    private static String command(int expectedStatus, String... arguments) {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        int status = ConformanceMain.run(List.of(arguments), new PrintStream(text, true, StandardCharsets.UTF_8));
        assertThat(status).as("%s", text).isEqualTo(expectedStatus);
        return text.toString(StandardCharsets.UTF_8);
    }

    private static Stream<Case> fullButLargest() {
        return Case.upTo(Tier.FULL).stream().filter(found -> !LARGEST.contains(found.name()));
    }

    /** Returns the cases that {@link #fullButLargest} leaves out, but for some. */
    private static Stream<Case> restBut(Set<String> omitted) {
        List<String> covered = fullButLargest().map(Case::name).toList();
        return Case.upTo(Tier.HEAVY).stream()
                .filter(found -> !covered.contains(found.name()))
                .filter(found -> Boolean.getBoolean("largest") || !omitted.contains(found.name()));
    }

    private static Stream<Case> simulable() {
        return Case.upTo(Tier.FULL).stream().filter(Case::canBeSimulated);
    }

    private static Rig loopback(String address) {
        return loopback(address, LinkType.UDP);
    }

    private static Rig loopback(String address, LinkType link) {
        return Rig.of(() -> Device.open(DeviceOptions.defaults().link(link)), InetAddress.ofLiteral(address));
    }

    /** The software adapter has every capability that a case needs, so nothing but a pass will do. */
    private static Stream<DynamicTest> tests(Stream<Case> cases, Supplier<Rig> rigs) {
        return cases.map(next -> DynamicTest.dynamicTest(
                next.name(), () -> assertThat(next.run(rigs)).isEqualTo(new Case.Outcome(Case.Verdict.PASSED, ""))));
    }
}

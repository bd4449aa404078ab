package io.adverb.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Device;
import io.adverb.Port;
import io.adverb.cli.Child;
import io.adverb.cli.Main;
import io.adverb.cli.Outcome;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The checks of kernel devices are also run on a device, by the interop module. */
class DoctorCommandTest {
    private static final String THIS_PROCESS = "(pid " + ProcessHandle.current().pid() + ")";

    @Test
    @Tag("root")
    void aHealthyMachineHasNoProblem() {
        assertThat(Outcome.ofAdverb("doctor").assertSuccess())
                .containsPattern("ok +default device +soft\n")
                .containsPattern("ok +UDP port 4791 +")
                .containsPattern("ok +MTU +lo has MTU 65536, where soft carries 4096 bytes")
                .containsPattern("ok +adverb run +can give")
                .doesNotContain("problem");
    }

    @Test
    @Tag("root")
    void aProgramThatHoldsThePortIsNamed() throws Exception {
        try (var _ = new DatagramSocket(4791, InetAddress.getLoopbackAddress())) {
            Outcome outcome = Outcome.ofAdverb("doctor");
            assertThat(outcome.status()).isOne();
            assertThat(outcome.out()).containsPattern("problem +UDP port 4791 .*\\Q" + THIS_PROCESS);
        }
    }

    @Test
    @Tag("root")
    void anotherSoftwareAdapterIsNoProblem() {
        try (Device other = Device.open("soft")) {
            other.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            assertThat(Outcome.ofAdverb("doctor").assertSuccess())
                    .containsPattern("ok +UDP port 4791 +shared with .*\\Q" + THIS_PROCESS);
        }
    }

    @Test
    @Tag("root")
    void aMachineWithNoInterfaceUpIsToldToRaiseOne() {
        List<String> command = new ArrayList<>(List.of("unshare", "--net"));
        command.addAll(Child.javaCommand(Main.class, "doctor"));
        Outcome outcome = Child.run(new ProcessBuilder(command));
        assertThat(outcome.status()).isOne();
        assertThat(outcome.out())
                .containsPattern("problem +addresses +no interface is up\n +Remedy: .*ip link set lo up");
    }

    @Test
    void aDeviceThatIsNamedAndMissingIsAProblem() {
        ProcessBuilder doctor = new ProcessBuilder(Child.javaCommand(Main.class, "doctor"));
        doctor.environment().put("ADVERB_DEVICE", "ibverbs:absent9");
        Outcome outcome = Child.run(doctor);
        assertThat(outcome.status()).isOne();
        assertThat(outcome.out()).containsPattern("problem +default device +.*'ibverbs:absent9'");
    }

    @ParameterizedTest
    @Tag("slow")
    @CsvSource({"ADVERB_LINK, tcp", "ADVERB_FAULTS, gremlins"})
    void aBadVariableIsNotBlamedOnThePort(String variable, String value) {
        ProcessBuilder doctor = new ProcessBuilder(Child.javaCommand(Main.class, "doctor"));
        doctor.environment().put("ADVERB_DEVICE", "soft");
        doctor.environment().put(variable, value);
        Outcome outcome = Child.run(doctor);
        assertThat(outcome.status()).isOne();
        assertThat(outcome.out())
                .containsPattern("problem +default device +.*" + variable)
                .containsPattern("advice +UDP port 4791 +not checked");
    }

    @ParameterizedTest
    @CsvSource({"339, PROBLEM, too small", "340, ADVICE, 256 bytes", "1500, ADVICE, 1024 bytes", "4180, OK, 4096 bytes"
    })
    void anMtuIsJudgedByThePayloadThatFits(int mtuBytes, Finding.Level level, String words) {
        Finding finding = AdapterChecks.mtu("eth0", mtuBytes);
        assertThat(finding.level()).isEqualTo(level);
        assertThat(finding.text()).contains(words);
        assertThat(finding.remedy().contains("ip link set eth0 mtu")).isEqualTo(level != Finding.Level.OK);
    }

    @Test
    void theSmallerSocketBufferLimitCounts() {
        assertThat(AdapterChecks.buffers("4194304\n", "4194304\n").level()).isEqualTo(Finding.Level.OK);
        Finding stock = AdapterChecks.buffers("4194304\n", "212992\n");
        assertThat(stock.text()).contains("208 KiB");
        assertThat(stock.remedy()).contains("net.core.wmem_max=4194304");
    }

    @ParameterizedTest
    @CsvSource({
        "DOWN, ETHERNET, true, ip link set",
        "DOWN, INFINIBAND, true, cable",
        "INITIALIZING, INFINIBAND, true, subnet manager",
        "ACTIVE, ETHERNET, false, IP address",
        "ACTIVE, INFINIBAND, false, ib_ipoib"
    })
    void aPortThatCarriesNothingIsAProblemWithItsRemedy(
            Port.State state, Port.LinkLayer link, boolean hasAddress, String remedy) {
        Finding finding = KernelChecks.state("mlx5_0 port 1", state, link, hasAddress);
        assertThat(finding.level()).isEqualTo(Finding.Level.PROBLEM);
        assertThat(finding.remedy()).contains(remedy);
    }

    @Test
    void aMissingDeviceFileNamesItsModule() {
        Finding finding = KernelChecks.permission("/dev/infiniband/uverbs999");
        assertThat(finding.level()).isEqualTo(Finding.Level.PROBLEM);
        assertThat(finding.remedy()).contains("modprobe ib_uverbs", "--device /dev/infiniband");
    }
}

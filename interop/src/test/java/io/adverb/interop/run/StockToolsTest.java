package io.adverb.interop.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.adverb.interop.lab.Family;
import io.adverb.interop.lab.InLab;
import io.adverb.interop.lab.Lab;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Debian's own RDMA programs, with each end under {@code adverb run} or on Linux's Soft-RoCE. */
@InLab
class StockToolsTest {
    private static final String LOOPBACK = "127.0.0.1";

    @TestFactory
    Stream<DynamicTest> bothEndsUnderOneRun() {
        NamespaceHost host = new NamespaceHost("one");
        RunShell session = new RunShell(host::start, LOOPBACK);
        DynamicTest devinfo = dynamicTest(
                "ibv_devinfo -v",
                () -> assertThat(session.run("ibv_devinfo -v"))
                        .contains("rxe0", "PORT_ACTIVE", "Ethernet")
                        .containsPattern("GID\\[ *0]:\\s+::ffff:127.0.0.1, RoCE v2"));
        return Stream.concat(Stream.of(devinfo), everyTool(session, session))
                .onClose(session::close)
                .onClose(host::close);
    }

    @TestFactory
    Stream<DynamicTest> eachEndUnderItsOwnRun() {
        return underTwoRuns("shm");
    }

    @TestFactory
    Stream<DynamicTest> eachEndUnderItsOwnRunOverUdp() {
        return underTwoRuns("udp");
    }

    private static Stream<DynamicTest> underTwoRuns(String link) {
        NamespaceHost host = new NamespaceHost("two");
        RunShell first = new RunShell(host::start, LOOPBACK, "--link=" + link);
        RunShell second = new RunShell(host::start, LOOPBACK, "--link=" + link);
        return everyTool(first, second)
                .onClose(first::close)
                .onClose(second::close)
                .onClose(host::close);
    }

    @TestFactory
    Stream<DynamicTest> oneEndOnLinux(Lab lab) {
        RunShell session = new RunShell(lab::host, Family.IPV4.host());
        return everyTool(session, new Guest(lab)).onClose(session::close);
    }

    /** The sides take turns to serve, so that each kind of program is seen in both roles. */
    private static Stream<DynamicTest> everyTool(DeviceSite one, DeviceSite other) {
        List<DynamicTest> tests = new ArrayList<>();
        for (Tool tool : Tool.stock()) {
            boolean swap = Integer.bitCount(tests.size()) % 2 == 1;
            tests.add(dynamicTest(tool.toString(), () -> tool.assertWorks(swap ? other : one, swap ? one : other)));
        }
        // On Linux, mckey's sender may exit before its packets have left, so Linux receives.
        tests.add(dynamicTest("mckey", () -> Tool.assertMulticastWorks(other, one)));
        return tests.stream();
    }

    private record Guest(Lab lab) implements DeviceSite {
        @Override
        public Job start(String command) {
            return lab.guest("sh", "-c", command)::finish;
        }

        @Override
        public String address() {
            return Family.IPV4.guest();
        }

        @Override
        public int gidIndex() {
            return 1;
        }

        @Override
        public String findRdmaListener(int port) {
            return "rdma resource show cm_id | grep -q 'state LISTEN .*:" + port + " '";
        }
    }
}

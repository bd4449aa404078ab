package io.adverb.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** rdma-core's own tests, as Debian ships them. */
@Tag("root")
class PyverbsTest {
    @Test
    void everyTestThatPassesOnLinuxPasses() throws Exception {
        List<String> passing = Files.readAllLines(Path.of("lab/pyverbs-on-rxe.tsv")).stream()
                .filter(line -> line.endsWith("\tok"))
                .map(line -> line.substring(0, line.indexOf('\t')))
                .toList();
        try (Host host = new Host("pyverbs");
                Host other = new Host("other")) {
            host.connect("10.78.0.1", other, "10.78.0.2");
            try (Session session = new Session(host::start, "10.78.0.1")) {
                String output = session.run("cp -r /usr/share/doc/rdma-core/tests . && gunzip tests/*.gz"
                        + " && /usr/bin/python3 tests/run_tests.py --dev rxe0 --gid 0 -v " + String.join(" ", passing));
                assertThat(output).contains("Ran " + passing.size() + " tests").endsWith("\nOK\n");
            }
        }
    }
}

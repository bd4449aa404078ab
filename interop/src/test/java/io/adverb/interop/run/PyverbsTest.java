package io.adverb.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** rdma-core's own tests, as Debian ships them. */
@Tag("root")
class PyverbsTest {
    @Test
    void theWholeVendorNeutralSuitePassesAndSkipsNothingThatLinuxPasses() throws Exception {
        try (NamespaceHost host = new NamespaceHost("pyverbs");
                NamespaceHost other = new NamespaceHost("other")) {
            host.connect("10.78.0.1", other, "10.78.0.2");
            try (RunShell session = new RunShell(host::start, "10.78.0.1")) {
                String output = session.run(
                        "cp -r /usr/share/doc/rdma-core/tests . && gunzip tests/*.gz"
                                + " && rm tests/test_{mlx5,efa,cuda}* && /usr/bin/python3 tests/run_tests.py --dev rxe0 --gid 0 -v");
                assertThat(output).containsPattern("\nRan 1\\d\\d tests .*\n\nOK \\(skipped=\\d+\\)\n$");
                for (String line : Files.readAllLines(Path.of("lab/pyverbs-on-rxe.tsv"))) {
                    String test = line.substring(0, line.indexOf('\t'));
                    if (line.endsWith("\tok")) {
                        assertThat(output)
                                .contains(test + ")")
                                .doesNotContainPattern(test + "\\)(\n(?!test_).*)? \\.\\.\\. skipped");
                    }
                }
            }
        }
    }
}

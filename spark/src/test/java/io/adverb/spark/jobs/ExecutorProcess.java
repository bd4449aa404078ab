package io.adverb.spark.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;

/** An executor as the checks reach it from outside: its process and its files. */
record ExecutorProcess(long pid, String folder) implements Serializable {
    static Map<String, ExecutorProcess> all(JavaSparkContext spark) {
        return ClusterProbe.askEach(
                spark,
                () -> new ExecutorProcess(
                        ProcessHandle.current().pid(),
                        SparkEnv.get()
                                .blockManager()
                                .diskBlockManager()
                                .localDirs()[0]
                                .getPath()));
    }

    List<Path> dataFiles(int shuffleId) throws IOException {
        return files("shuffle_" + shuffleId + "_.*\\.data");
    }

    Path checksumsOf(Path data) throws IOException {
        return files(data.getFileName().toString().replace("data", "checksum.*"))
                .getFirst();
    }

    void signal(String name) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid)
                        .start()
                        .waitFor())
                .isZero();
    }

    void stopAndThen(String signal, int seconds) throws Exception {
        signal("STOP");
        new ProcessBuilder("sh", "-c", "sleep " + seconds + "; kill -" + signal + " " + pid).start();
    }

    boolean isStopped() {
        try {
            return Files.readString(Path.of("/proc/" + pid + "/status")).contains("(stopped)");
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    private List<Path> files(String pattern) throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(folder))) {
            return files.filter(file -> file.getFileName().toString().matches(pattern))
                    .toList();
        }
    }
}

package io.adverb.bench;

import static io.adverb.bench.Metric.BANDWIDTH;
import static io.adverb.bench.Metric.MEDIAN_LATENCY;
import static io.adverb.bench.Metric.MESSAGE_RATE;
import static io.adverb.bench.Target.REPORT;
import static io.adverb.bench.Target.atLeast;
import static io.adverb.bench.Target.atMost;
import static io.adverb.bench.messaging.MessagingWork.ALLOCATED_STREAM;
import static io.adverb.bench.messaging.MessagingWork.SPINNING;
import static io.adverb.bench.messaging.MessagingWork.STREAM;
import static io.adverb.bench.messaging.MessagingWork.WAITING;

import io.adverb.bench.messaging.MessagingMain;
import io.adverb.bench.messaging.MessagingWork;
import io.adverb.bench.netty.NettyTransport;
import io.adverb.bench.netty.Workload;
import io.adverb.bench.peers.PipeKind;
import io.adverb.cli.support.Sizes;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The messaging module, beside the verbs beneath it and beside what services use without it. Its JVMs have no flags. */
final class MessagingRows {
    private static final int SMALL = 64;
    private static final int LARGE = 1 << 20;

    private record Messengers(String link, MessagingWork work, int sizeBytes) implements Contender {
        @Override
        public String label() {
            return "Adverb messaging " + link + " " + work.label + " " + Sizes.format(sizeBytes);
        }

        @Override
        public Map<String, Double> run(Run run) throws IOException, InterruptedException {
            List<String> device = List.of("env", "ADVERB_DEVICE=soft", "ADVERB_LINK=" + link);
            List<String> java = Run.plainJava(MessagingMain.class);
            String port = run.start(device, java, work).awaitLine("^ready (.+)").group(1);
            return run.start(device, java, work, sizeBytes, port, run.fixedWarmUpSeconds(), run.seconds)
                    .figures();
        }
    }

    private MessagingRows() {}

    static List<Row> all() {
        Contender plain = LocalRows.PING_PONG;
        Contender grpc = new NettyPeer(NettyTransport.EPOLL, Workload.GRPC);
        Contender aeron = JavaPeer.stream(PipeKind.AERON_IPC, SMALL);
        return List.of(
                row("spinning", MEDIAN_LATENCY, new Messengers("shm", SPINNING, SMALL), plain, atMost(2)),
                row("waiting", MEDIAN_LATENCY, new Messengers("shm", WAITING, SMALL), grpc, atMost(0.1)),
                row("udp-waiting", MEDIAN_LATENCY, new Messengers("udp", WAITING, SMALL), grpc, atMost(0.25)),
                row("rate", MESSAGE_RATE, new Messengers("shm", STREAM, SMALL), aeron, atLeast(0.5)),
                bulk("bw", "shm", STREAM, atLeast(0.7)),
                bulk("allocated-bw", "shm", ALLOCATED_STREAM, atLeast(0.7)),
                bulk("udp-bw", "udp", STREAM, REPORT));
    }

    private static Row bulk(String name, String link, MessagingWork work, Target target) {
        return row(name, BANDWIDTH, new Messengers(link, work, LARGE), Perf.of(link, "send-bw", LARGE), target);
    }

    private static Row row(String name, Metric metric, Contender ours, Contender peer, Target target) {
        return new Row("messaging", "messaging-" + name, metric, ours, peer, target);
    }
}

package io.adverb.cli.ping;

import io.adverb.cli.Child;
import io.adverb.cli.Outcome;

/** Starts servers on free ports, and pings them. */
final class PingServers {
    private PingServers() {}

    static Child serve(String options) {
        return Child.adverb(("ping --serve --device soft --port 0 " + options).split(" ", -1));
    }

    static int portOf(Child server) {
        return Integer.parseInt(server.awaitOutput("^listening on \\S+:(\\d+),").group(1));
    }

    static Outcome ping(String options) {
        return Outcome.ofAdverb(("ping --device soft " + options).split(" ", -1));
    }
}

package io.adverb.soft.cm;

import io.adverb.PortSpace;
import org.junit.jupiter.api.AfterEach;

/** A client and a server, which must hold nothing once a test's IDs are closed. */
abstract class TwoNodes {
    static final int PORT = 7174;

    final World world = new World(1);
    final CmNode client = world.add("10.0.0.1", "fd00::1");
    final CmNode server = world.add("10.0.0.2", "fd00::2", "10.0.0.3");

    /** The two ends of an established connection, which have forgotten how it came about. */
    record Ends(IdUser active, IdUser passive) {}

    @AfterEach
    final void nothingLeaks() {
        world.assertNothingLeaks();
    }

    final IdUser listen() {
        return server.listen(PortSpace.RELIABLE, PORT, 128);
    }

    final IdUser connect() {
        IdUser active = client.connect(server.at(PORT));
        world.runMillis(1);
        return active;
    }

    final Ends establish() {
        IdUser listener = listen().acceptingAll();
        Ends ends = new Ends(connect(), listener.requests.getFirst());
        listener.close();
        ends.active.notices.clear();
        ends.passive.notices.clear();
        return ends;
    }
}

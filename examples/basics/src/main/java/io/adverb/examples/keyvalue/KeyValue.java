package io.adverb.examples.keyvalue;

import io.adverb.Listener;
import io.adverb.examples.Launch;
import java.io.IOException;

/** A key-value store whose gets are one-sided reads. */
final class KeyValue {
    private static final String USAGE = "key-value serve HOST PORT | put HOST PORT KEY VALUE | get HOST PORT KEY";
    private static final int SLOTS = 1 << 14;

    private KeyValue() {}

    static void main(String[] args) {
        Launch.run(USAGE, args, (verb, device, address, rest) -> {
            switch (verb + "/" + rest.size()) {
                case "serve/0" -> {
                    Server server = new Server(device, SLOTS);
                    Listener listener = device.listen(address);
                    IO.println("listening on port " + listener.localAddress().getPort());
                    server.serve(listener);
                }
                case "put/2" -> {
                    try (Client client = new Client(device, address)) {
                        client.put(rest.getFirst(), rest.getLast());
                    }
                }
                case "get/1" -> {
                    try (Client client = new Client(device, address)) {
                        String value = client.get(rest.getFirst());
                        if (value == null) {
                            throw new IOException("there is no key '" + rest.getFirst() + "'");
                        }
                        IO.println(Launch.printable(value));
                    }
                }
                default -> throw Launch.misuse();
            }
        });
    }
}

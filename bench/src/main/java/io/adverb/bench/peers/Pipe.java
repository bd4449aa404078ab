package io.adverb.bench.peers;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A peer's way to move messages of one size. A message is a whole direct buffer, and is copied in and out. */
interface Pipe {
    void send(ByteBuffer message) throws IOException;

    /** Returns when a message has filled the buffer. */
    void receive(ByteBuffer message) throws IOException;
}

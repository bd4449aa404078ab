package io.adverb.soft.link.portable;

import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.random.RandomGenerator;

/** Secure numbers, fetched many at a time because {@link SecureRandom} allocates for each. */
final class BufferedRandom implements RandomGenerator {
    private final SecureRandom source = new SecureRandom();
    private final byte[] bytes = new byte[1024];
    private final ByteBuffer unused = ByteBuffer.wrap(bytes).position(bytes.length);

    @Override
    public long nextLong() {
        if (!unused.hasRemaining()) {
            source.nextBytes(bytes);
            unused.clear();
        }
        return unused.getLong();
    }
}

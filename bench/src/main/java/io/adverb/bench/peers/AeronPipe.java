package io.adverb.bench.peers;

import io.adverb.bench.support.Servers;
import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.ExclusivePublication;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** An exclusive IPC publication each way. The media driver has one thread, in the server. */
final class AeronPipe implements Pipe, FragmentHandler {
    private static final String CHANNEL = CommonContext.IPC_CHANNEL;

    private static final int TO_SERVER = 1;
    private static final int TO_CLIENT = 2;

    private final ExclusivePublication publication;
    private final Subscription subscription;
    private final UnsafeBuffer view = new UnsafeBuffer();
    private int receivedBytes;

    private AeronPipe(String directory, int outgoingStream, int incomingStream) {
        Aeron aeron = Aeron.connect(new Aeron.Context().aeronDirectoryName(directory));
        publication = aeron.addExclusivePublication(CHANNEL, outgoingStream);
        subscription = aeron.addSubscription(CHANNEL, incomingStream);
    }

    static Pipe serve() {
        MediaDriver driver = MediaDriver.launchEmbedded(
                new MediaDriver.Context().threadingMode(ThreadingMode.SHARED).termBufferSparseFile(false));
        Runtime.getRuntime().addShutdownHook(new Thread(driver.context()::deleteDirectory));
        Pipe pipe = new AeronPipe(driver.aeronDirectoryName(), TO_CLIENT, TO_SERVER);
        Servers.announce(driver.aeronDirectoryName());
        return pipe;
    }

    static Pipe connect(String directory) {
        return new AeronPipe(directory, TO_SERVER, TO_CLIENT);
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        view.wrap(message);
        for (long result = publication.offer(view); result < 0; result = publication.offer(view)) {
            if (result == Publication.CLOSED || result == Publication.MAX_POSITION_EXCEEDED) {
                throw new IOException("the publication has ended: " + result);
            }
            Thread.onSpinWait();
        }
    }

    @Override
    public void receive(ByteBuffer message) {
        view.wrap(message);
        receivedBytes = 0;
        while (receivedBytes < message.capacity()) {
            if (subscription.poll(this, 1) == 0) {
                Thread.onSpinWait();
            }
        }
    }

    @Override
    public void onFragment(DirectBuffer buffer, int offset, int length, Header header) {
        view.putBytes(receivedBytes, buffer, offset, length);
        receivedBytes += length;
    }
}

package io.adverb.examples.grpc;

import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** A service that answers each message with itself. It stands in for generated code, and knows nothing of Adverb. */
public final class EchoService {
    private static final String NAME = "adverb.Echo";

    public static final MethodDescriptor<byte[], byte[]> ONCE = method(MethodType.UNARY, "Once");
    public static final MethodDescriptor<byte[], byte[]> EACH = method(MethodType.BIDI_STREAMING, "Each");

    private EchoService() {}

    public static ServerServiceDefinition definition() {
        return ServerServiceDefinition.builder(NAME)
                .addMethod(ONCE, ServerCalls.asyncUnaryCall(EchoService::once))
                // The requests are observed by the observer of the replies.
                .addMethod(EACH, ServerCalls.asyncBidiStreamingCall(replies -> replies))
                .build();
    }

    private static void once(byte[] request, StreamObserver<byte[]> reply) {
        reply.onNext(request);
        reply.onCompleted();
    }

    private static MethodDescriptor<byte[], byte[]> method(MethodType type, String name) {
        return MethodDescriptor.newBuilder(new Bytes(), new Bytes())
                .setType(type)
                .setFullMethodName(MethodDescriptor.generateFullMethodName(NAME, name))
                .build();
    }

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] message) {
            return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}

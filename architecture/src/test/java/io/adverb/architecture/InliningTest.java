package io.adverb.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * HotSpot compiles each hot method with a copy of all that it can inline, so a large step below five short callers is
 * compiled six times, and on two cores full speed comes seconds later. It never inlines a long method. These are long on
 * purpose: to shorten one, call it through {@code OutOfLine}.
 */
class InliningTest {
    /** The default of {@code -XX:FreqInlineSize}, on x86-64 and arm64. */
    private static final int MOST_INLINED_BYTES = 325;

    @ParameterizedTest
    @CsvSource({
        "soft/link/udp/io/PacketReceiver, read",
        "soft/wire/Packet, read",
        "soft/roce/Responder, place",
        "soft/roce/ReliableRequester, transmit",
        "soft/roce/Requester, sendMessage",
        "netty/ByteStream, transmit",
        "netty/AdverbSocketChannel$Driver, onProgress"
    })
    void aLargeStepIsTooLongToBeCopiedIntoItsCallers(String type, String method) throws IOException {
        try (InputStream bytes = ClassLoader.getSystemResourceAsStream("io/adverb/" + type + ".class")) {
            assertThat(ClassFile.of().parse(bytes.readAllBytes()).methods())
                    .filteredOn(model -> model.methodName().equalsString(method))
                    .map(model ->
                            model.findAttribute(Attributes.code()).orElseThrow().codeLength())
                    .singleElement()
                    .satisfies(length -> assertThat(length).isGreaterThan(MOST_INLINED_BYTES));
        }
    }
}

package io.adverb.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/** Reads the text files under {@code /proc}. */
public final class Procfs {
    private Procfs() {}

    /** Returns a file such as "self/status", one character for each byte, or nothing if it cannot be read. */
    public static String read(String name) {
        try (InputStream file = new FileInputStream("/proc/" + name)) {
            return new String(file.readAllBytes(), ISO_8859_1);
        } catch (IOException goneOrHidden) {
            return "";
        }
    }

    /** Returns the number on the line "label: number [unit]", which is not the first line, or 0 if there is none. */
    public static long number(String text, String label, int radix) {
        String opening = "\n" + label + ":";
        int line = text.indexOf(opening);
        if (line < 0) {
            return 0;
        }
        int start = line + opening.length();
        String value = text.substring(start, text.indexOf('\n', start)).strip();
        return Long.parseUnsignedLong(value.split(" ", 2)[0], radix);
    }
}

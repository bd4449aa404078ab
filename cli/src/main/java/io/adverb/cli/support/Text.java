package io.adverb.cli.support;

import java.io.Console;

/** Makes text from users and peers safe to show. */
public final class Text {
    private Text() {}

    /** Spells out control characters, so that the text stays on one line and cannot drive a terminal. */
    public static String printable(String text) {
        StringBuilder result = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (Character.isISOControl(c)) {
                result.append("\\x%02x".formatted((int) c));
            } else {
                result.append(c);
            }
        }
        return result.toString();
    }

    /** Tells whether a person is watching, for whom output may be drawn again in place. */
    @SuppressWarnings("SystemConsoleNull") // In JDK 25 it is null again where there is no terminal.
    public static boolean goesToTerminal() {
        Console console = System.console();
        return console != null && console.isTerminal();
    }
}

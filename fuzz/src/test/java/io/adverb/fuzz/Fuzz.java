package io.adverb.fuzz;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.SplittableRandom;

/** What Jazzer calls. The property {@code adverb.fuzz.target} names the target. */
public final class Fuzz {
    enum Target {
        PACKETS,
        CM,
        RINGS,
        UVERBS,
        UCMA,
        MESSAGING;

        void play(byte[] bytes) {
            Input input = new Input(bytes);
            try (Play play = open(input)) {
                while (input.hasMore()) {
                    play.step();
                }
                play.judge();
            }
        }

        private Play open(Input input) {
            return switch (this) {
                case PACKETS -> new PacketsPlay(input);
                case CM -> new CmPlay(input);
                case RINGS -> new RingsPlay(input);
                case UVERBS -> new UverbsPlay(input);
                case UCMA -> new UcmaPlay(input);
                case MESSAGING -> new MessagingPlay(input);
            };
        }
    }

    static final int SEEDS = 100;

    private Fuzz() {}

    /** Writes the seeds to a folder. */
    public static void main(String[] arguments) throws IOException {
        for (int number = 0; number < SEEDS; number++) {
            Files.write(Path.of(arguments[0], "seed-" + number), seed(number));
        }
    }

    public static void fuzzerTestOneInput(byte[] bytes) {
        Target.valueOf(System.getProperty("adverb.fuzz.target").toUpperCase(Locale.ROOT))
                .play(bytes);
    }

    public static void fuzzerTearDown() {
        System.out.println("reached " + Play.REACHED.size() + " states: " + String.join(", ", Play.REACHED));
    }

    /** The targets read most bytes as something sensible, so noise goes deep, as {@code SeedReplayTest} shows. */
    static byte[] seed(int number) {
        byte[] bytes = new byte[100 + 10 * number];
        new SplittableRandom(number).nextBytes(bytes);
        return bytes;
    }
}

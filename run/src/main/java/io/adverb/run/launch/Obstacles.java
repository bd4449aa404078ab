package io.adverb.run.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.adverb.linux.Platform;
import io.adverb.linux.Procfs;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Scanner;
import org.jspecify.annotations.Nullable;

/** Names what, on this system, keeps programs from being given a device. */
public final class Obstacles {
    /** Enough of a program to hold its ELF header and program headers. */
    private static final int HEADERS_BYTES = 4096;

    private static final String ELF_MAGIC = "\177ELF";
    private static final int PT_INTERP = 3;

    private Obstacles() {}

    /** Throws a {@link LaunchException} for what can be seen before trying. */
    public static void check() {
        if (!Platform.isSupported()) {
            throw new LaunchException(
                    LaunchException.CANNOT_SUPERVISE,
                    "native programs need Linux on x86-64 or arm64, and this is " + Platform.describe());
        }
        if (Procfs.read("self/status").isEmpty()) {
            throw new LaunchException(
                    LaunchException.CANNOT_SUPERVISE,
                    "/proc is not mounted, and files are shared through it; mount it");
        }
    }

    /** Says why a program that has failed without asking for the device could not have had it, or returns null. */
    public static @Nullable String ofProgram(String name) {
        File file = find(name);
        if (file == null) {
            return null;
        }
        byte[] head = headOf(file);
        if (shebangOf(head).endsWith("\r")) {
            return explainCrlf(name, file);
        }
        return isElf(head) && loaderOf(head) == null && mentionsRdma(file)
                ? name + " is linked statically, so no library can give it a device; link it dynamically"
                : null;
    }

    /** Linux answers ENOENT for a missing interpreter too. Explains that, or returns null if the program itself is missing. */
    static @Nullable String ofInterpreter(String name) {
        File file = find(name);
        if (file == null) {
            return null;
        }
        byte[] head = headOf(file);
        String shebang = shebangOf(head);
        if (shebang.endsWith("\r")) {
            return explainCrlf(name, file);
        }
        if (!shebang.isEmpty()) {
            String interpreter = shebang.substring(2).strip().split("[ \t]", 2)[0];
            return name + ": its interpreter " + interpreter
                    + (new File(interpreter).exists()
                            ? " needs an interpreter or loader that is missing"
                            : " is missing")
                    + "; install it, or correct the #! line";
        }
        String loader = isElf(head) ? loaderOf(head) : null;
        return name + ": its loader " + (loader == null || loader.isEmpty() ? "" : loader + " ")
                + "is missing; install the C library that it was built for, or rebuild it here";
    }

    private static String explainCrlf(String name, File file) {
        return name + ": its #! line ends in CRLF, and Linux takes the CR for part of the line; run 'dos2unix " + file
                + "'";
    }

    private static @Nullable File find(String name) {
        for (String folder : (name.contains("/") ? "" : System.getenv().getOrDefault("PATH", "")).split(":", -1)) {
            File file = folder.isEmpty() ? new File(name) : new File(folder, name);
            if (file.isFile() && file.canExecute()) {
                return file;
            }
        }
        return null;
    }

    private static byte[] headOf(File file) {
        try (InputStream in = new FileInputStream(file)) {
            return in.readNBytes(HEADERS_BYTES);
        } catch (IOException unreadable) {
            return new byte[0];
        }
    }

    /** Returns a script's first line without its LF, or nothing for any other file. */
    private static String shebangOf(byte[] head) {
        String text = new String(head, UTF_8);
        return text.startsWith("#!") ? text.split("\n", 2)[0] : "";
    }

    private static boolean isElf(byte[] head) {
        return new String(head, ISO_8859_1).startsWith(ELF_MAGIC);
    }

    /** Returns the dynamic loader's path, which is empty if it cannot be read, or null for a static program. */
    private static @Nullable String loaderOf(byte[] head) {
        ByteBuffer elf = ByteBuffer.wrap(head).order(ByteOrder.LITTLE_ENDIAN);
        try {
            // e_phoff, e_phentsize and e_phnum.
            for (int i = 0; i < elf.getChar(56); i++) {
                int header = (int) elf.getLong(32) + i * elf.getChar(54);
                if (elf.getInt(header) == PT_INTERP) {
                    // p_offset, and p_filesz, which counts a NUL.
                    return new String(head, (int) elf.getLong(header + 8), (int) elf.getLong(header + 32) - 1, UTF_8);
                }
            }
            return null;
        } catch (IndexOutOfBoundsException beyondTheHead) {
            return "";
        }
    }

    private static boolean mentionsRdma(File file) {
        try (InputStream in = new FileInputStream(file)) {
            return new Scanner(in, ISO_8859_1)
                    .useDelimiter("\0")
                    .tokens()
                    .anyMatch(text -> text.contains("infiniband"));
        } catch (IOException unreadable) {
            return false;
        }
    }
}

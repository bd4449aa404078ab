package io.adverb.uverbs.intercept;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.adverb.linux.Procfs;
import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What this process was started with, and passes on to a command as if no JVM stood between them. */
public final class Inheritance {
    private final List<Integer> inherited = openDescriptors();

    /** Takes stock. This must be done before the process opens anything that the command should not have. */
    public Inheritance() {
        inherited.removeIf(descriptor -> descriptor > 2 && isTheJvms(descriptor));
    }

    /** Returns the descriptors that are open now and were not inherited. */
    List<Integer> privateDescriptors() {
        List<Integer> open = openDescriptors();
        open.removeAll(inherited);
        return open;
    }

    /** Returns a command's bytes as they were typed, which the JVM loses if they do not fit the locale. */
    static List<byte[]> bytesOf(List<String> command) {
        Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding"), Charset.defaultCharset());
        String[] typed = Procfs.read("self/cmdline").split("\0", -1);
        int first = typed.length - 1 - command.size();
        List<byte[]> bytes = new ArrayList<>();
        for (int i = 0; i < command.size(); i++) {
            byte[] original = first < 0 ? null : typed[first + i].getBytes(ISO_8859_1);
            boolean isSame = original != null && new String(original, charset).equals(command.get(i));
            bytes.add(original != null && isSame ? original : command.get(i).getBytes(charset));
        }
        return bytes;
    }

    private static List<Integer> openDescriptors() {
        List<Integer> open = new ArrayList<>();
        String[] names = new File("/proc/self/fd").list();
        for (String name : names == null ? new String[0] : names) {
            open.add(Integer.valueOf(name));
        }
        return open;
    }

    private static boolean isTheJvms(int descriptor) {
        try {
            String file = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString();
            return file.endsWith(".jar") || file.startsWith(System.getProperty("java.home") + "/");
        } catch (IOException closedSinceTheListing) {
            return true;
        }
    }
}

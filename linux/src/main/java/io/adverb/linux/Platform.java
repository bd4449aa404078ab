package io.adverb.linux;

/** Which system this is. Asking loads no native code. */
public final class Platform {
    private static final String SYSTEM = System.getProperty("os.name", "");
    private static final String PROCESSOR = System.getProperty("os.arch", "");

    private Platform() {}

    /** Returns whether system calls can be made here: Linux, on x86-64 or arm64. */
    public static boolean isSupported() {
        return SYSTEM.equals("Linux") && (isArm64() || PROCESSOR.equals("amd64"));
    }

    public static boolean isArm64() {
        return PROCESSOR.equals("aarch64");
    }

    /** Returns words such as "Linux on amd64". */
    public static String describe() {
        return SYSTEM + " on " + PROCESSOR;
    }
}

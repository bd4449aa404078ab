package io.adverb.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The C library's {@code syscall}. One shape serves every call, because linking a shape slows a JVM's start. */
final class Downcall {
    /** On Linux, errno is all the state that a call can capture. */
    private static final ThreadLocal<MemorySegment> ERRNO = new ThreadLocal<>() {
        @Override
        protected MemorySegment initialValue() {
            return Arena.ofAuto().allocate(Linker.Option.captureStateLayout());
        }
    };

    /**
     * Not final, so that the compiler cannot inline it. The JDK slices the errno segment in every call, and that is
     * garbage unless the whole handle is compiled as one piece, for which a large caller leaves no room.
     */
    @SuppressWarnings({"FieldCanBeFinal", "NonFinalStaticField"})
    private static MethodHandle syscall = link();

    private Downcall() {}

    static long call(long number, long a, long b, long c, long d, long e, long f) {
        MemorySegment errno = ERRNO.get();
        long result;
        try {
            result = (long) syscall.invokeExact(errno, number, a, b, c, d, e, f);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            throw new AssertionError("a downcall throws no checked exception", checked);
        }
        return result == -1 ? -errno.get(JAVA_INT, 0) : result;
    }

    /** Calls a C function that takes up to six integers or pointers, and returns its result as it is. */
    static long callFunction(MemorySegment function, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) link(function).invokeExact(ERRNO.get(), a, b, c, d, e, f, 0L);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            throw new AssertionError("a downcall throws no checked exception", checked);
        }
    }

    private static MethodHandle link() {
        if (!Platform.isSupported()) {
            throw new UnsupportedOperationException(
                    "System calls need Linux on x86-64 or arm64, and this is " + Platform.describe());
        }
        // The JDK's own look-up passes over preloaded libraries, such as that of adverb run. The handle 0 is
        // RTLD_DEFAULT.
        MemorySegment dlsym = Linker.nativeLinker().defaultLookup().findOrThrow("dlsym");
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom("syscall").address();
            return link(MemorySegment.ofAddress(callFunction(dlsym, 0, name, 0, 0, 0, 0)));
        }
    }

    /** On Linux, integers are passed in the same registers whether or not a function is variadic. */
    private static MethodHandle link(MemorySegment function) {
        return Linker.nativeLinker()
                .downcallHandle(
                        function,
                        FunctionDescriptor.of(
                                JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                        Linker.Option.firstVariadicArg(1),
                        Linker.Option.captureCallState("errno"));
    }
}

package io.adverb.soft.queue;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Runs a large step by a call that the JIT compiler cannot inline. It would otherwise compile a copy of the step into each
 * caller, and again whenever one of them takes a new branch, at up to a second for each.
 */
public final class OutOfLine {
    /** Not final, so that the compiler does not know its target. */
    @SuppressWarnings({"FieldCanBeFinal", "NonFinalStaticField"})
    private static MethodHandle runner = findRun();

    private OutOfLine() {}

    public static void run(Runnable step) {
        try {
            runner.invokeExact(step);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            throw new AssertionError("a Runnable throws no checked exception", checked);
        }
    }

    private static MethodHandle findRun() {
        try {
            return MethodHandles.publicLookup().findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Runnable has no run", e);
        }
    }
}

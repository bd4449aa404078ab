package io.adverb.spi;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.BooleanSupplier;

/**
 * Runs a large step by a call that the JIT compiler cannot inline. It would otherwise compile a copy of the step into each
 * caller, and again whenever one of them takes a new branch, at up to a second for each.
 */
@SuppressWarnings({"FieldCanBeFinal", "NonFinalStaticField"})
public final class OutOfLine {
    // Not final, so that the compiler does not know their targets.
    private static MethodHandle runner = find(Runnable.class, "run", void.class);
    private static MethodHandle tester = find(BooleanSupplier.class, "getAsBoolean", boolean.class);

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

    public static boolean test(BooleanSupplier step) {
        try {
            return (boolean) tester.invokeExact(step);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            throw new AssertionError("a BooleanSupplier throws no checked exception", checked);
        }
    }

    private static MethodHandle find(Class<?> type, String method, Class<?> result) {
        try {
            return MethodHandles.publicLookup().findVirtual(type, method, MethodType.methodType(result));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(type + " has no " + method, e);
        }
    }
}

package io.adverb.linux;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.function.Consumer;

/**
 * The JDK's restricted methods, on behalf of the providers. The JDK grants them by the calling module, and so a user's
 * {@code --enable-native-access} need not name each provider.
 */
public final class Restricted {
    private Restricted() {}

    /** Returns the memory at an address, which the caller must keep mapped. */
    public static MemorySegment memoryAt(long address, long bytes) {
        return MemorySegment.ofAddress(address).reinterpret(bytes);
    }

    /** Returns the same memory in an arena's scope, and has that arena's closing run a clean-up. */
    public static MemorySegment ownedBy(Arena arena, MemorySegment memory, Consumer<MemorySegment> cleanUp) {
        return memory.reinterpret(arena, cleanUp);
    }

    /** Returns a handle that takes a function's address, and then its arguments. */
    public static MethodHandle downcall(FunctionDescriptor shape, Linker.Option option) {
        return Linker.nativeLinker().downcallHandle(shape, option);
    }

    /** Loads a library for good, or throws {@link IllegalArgumentException}. */
    public static SymbolLookup library(String fileName) {
        return SymbolLookup.libraryLookup(fileName, Arena.global());
    }
}

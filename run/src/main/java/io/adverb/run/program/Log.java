package io.adverb.run.program;

import io.adverb.abi.KernelCommand;
import io.adverb.abi.Struct;
import io.adverb.linux.Errno;
import java.io.PrintStream;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The few things that are said to the user, and the trace if that was asked for. Any thread may use it. */
public final class Log {
    private final PrintStream out;
    private final boolean tracing;
    private final Set<String> said = ConcurrentHashMap.newKeySet();

    public Log(PrintStream out, boolean tracing) {
        this.out = out;
        this.tracing = tracing;
    }

    public boolean isTracing() {
        return tracing;
    }

    /** Prints a line about a thread of a program, if tracing. */
    public void trace(int threadId, String line) {
        if (tracing) {
            print("[" + threadId + "] " + line);
        }
    }

    /** Prints a command with its decoded request, then its response or why it was refused, if tracing. */
    public void traceCommand(
            int threadId, String name, String request, String response, @Nullable CommandError refusal) {
        if (tracing) {
            String result =
                    refusal == null ? "0 " + response : Errno.name(refusal.errno()) + ": " + refusal.getMessage();
            trace(threadId, name + "(" + request + ") = " + result.strip());
        }
    }

    /** Prints a command that could be read, if tracing. */
    public void traceCommand(
            int threadId, KernelCommand command, MemorySegment in, MemorySegment out, @Nullable CommandError refusal) {
        if (tracing) {
            Struct response = command.response();
            traceCommand(
                    threadId,
                    command.name(),
                    command.request().describe(in),
                    response == null ? "" : response.describe(out),
                    refusal);
        }
    }

    /** Prints a line, unless the same one has been printed before. */
    public void say(String line) {
        if (said.add(line)) {
            print(line);
        }
    }

    /** Paths and process names come from programs, so control characters are kept off the terminal. */
    private void print(String line) {
        StringBuilder text = new StringBuilder("adverb: ");
        for (int i = 0; i < line.length(); i++) {
            text.append(Character.isISOControl(line.charAt(i)) ? '?' : line.charAt(i));
        }
        out.print(text.append('\n').toString());
    }
}

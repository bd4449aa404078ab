package io.adverb.run.cm;

import io.adverb.abi.CmCommand;
import io.adverb.abi.Field;
import io.adverb.abi.KernelCommand;
import io.adverb.abi.Struct;
import io.adverb.abi.Ucma;
import io.adverb.abi.Ucma.CmdHdr;
import io.adverb.linux.Errno;
import io.adverb.run.program.Call;
import io.adverb.run.program.CommandError;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** A connection-manager command, copied out of the program's write and checked for size. */
final class UcmaRequest {
    private static final int GET_OPTION = 13;

    private final Call call;
    private final CmCommand command;
    private final MemorySegment in;
    private final int outBytes;
    private MemorySegment out = MemorySegment.ofArray(new byte[0]);
    private long outAddress;

    /** Reads a write, or refuses it as the kernel would. */
    UcmaRequest(Call call, long address, long bytes) {
        int headerBytes = CmdHdr.LAYOUT.size();
        CommandError.unless(bytes >= headerBytes, Errno.EINVAL, "the write is shorter than a header");
        MemorySegment header = call.read(address, headerBytes);
        int number = CmdHdr.CMD.getInt(header);
        CmCommand known = KernelCommand.find(CmCommand.values(), number);
        if (known == null) {
            throw new CommandError(number == GET_OPTION ? Errno.ENOSYS : Errno.EINVAL, "there is no command " + number);
        }
        int inBytes = CmdHdr.IN.getInt(header);
        CommandError.unless(headerBytes + inBytes <= bytes, Errno.EINVAL, "the write is shorter than its header says");
        CommandError.unless(inBytes >= shortestBytes(known), Errno.EINVAL, "the request is too short");
        this.call = call;
        command = known;
        outBytes = CmdHdr.OUT.getInt(header);
        in = known.request().allocate();
        in.copyFrom(call.read(address + headerBytes, (int) Math.min(inBytes, in.byteSize())));
    }

    Call call() {
        return call;
    }

    CmCommand command() {
        return command;
    }

    MemorySegment in() {
        return in;
    }

    MemorySegment out() {
        return out;
    }

    /** Returns room for the command's usual response. Call this before changing anything. */
    MemorySegment response(Field address) {
        Struct layout = Objects.requireNonNull(command.response());
        return response(address, layout.size(), layout.size());
    }

    /** Returns room for a response, which is cut short for an older library that has room for less. */
    MemorySegment response(Field address, int bytes, int shortestBytes) {
        CommandError.unless(outBytes >= shortestBytes, Errno.ENOSPC, "there is no room for the response");
        out = MemorySegment.ofArray(new byte[bytes]);
        outAddress = address.getLong(in);
        // Finding a bad pointer now means that no command has to be undone.
        respond();
        return out;
    }

    void respond() {
        call.write(outAddress, out.asSlice(0, Math.min(out.byteSize(), outBytes)));
    }

    private static int shortestBytes(CmCommand command) {
        return switch (command) {
            case CONNECT -> Ucma.Connect.RESERVED.offset();
            case ACCEPT -> Ucma.Accept.RESERVED.offset();
            default -> command.request().size();
        };
    }
}

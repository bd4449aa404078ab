package io.adverb.run.verbs;

import io.adverb.abi.Field;
import io.adverb.abi.Ioctl;
import io.adverb.abi.KernelCommand;
import io.adverb.abi.Struct;
import io.adverb.abi.Uverbs;
import io.adverb.abi.VerbsCommand;
import io.adverb.linux.Descriptors;
import io.adverb.linux.Errno;
import io.adverb.run.program.Call;
import io.adverb.run.program.CommandError;
import io.adverb.run.verbs.IoctlAttributes.Buffer;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A verbs command, copied out of the ioctl that carried it and checked for size, with room for its responses. */
final class UverbsRequest {
    private static final int ATTRIBUTES = 3;
    private static final MemorySegment NOTHING = MemorySegment.ofArray(new byte[0]);

    private final Call call;
    private final VerbsCommand command;
    private final MemorySegment in;
    private final MemorySegment out;
    private final Buffer coreOut;
    private final Buffer driverIn;
    private final Buffer driverOut;
    private MemorySegment driverResponse = NOTHING;
    private @Nullable Field givenAt;
    private int given;

    /** Reads the command, or refuses it as the kernel would. */
    UverbsRequest(Call call, IoctlAttributes ioctl) {
        this.call = call;
        ioctl.checkKnown(ATTRIBUTES);
        Buffer number = ioctl.get(Ioctl.UVERBS_ATTR_WRITE_CMD);
        Buffer coreIn = ioctl.get(Ioctl.UVERBS_ATTR_CORE_IN);
        coreOut = ioctl.get(Ioctl.UVERBS_ATTR_CORE_OUT);
        driverIn = ioctl.get(Ioctl.UVERBS_ATTR_UHW_IN);
        driverOut = ioctl.get(Ioctl.UVERBS_ATTR_UHW_OUT);
        CommandError.unless(number.bytes() == Long.BYTES, Errno.EINVAL, "the ioctl names no command");
        VerbsCommand known = number.data() >>> Integer.SIZE == 0
                ? KernelCommand.find(VerbsCommand.values(), (int) number.data())
                : null;
        if (known == null) {
            throw new CommandError(
                    Errno.EOPNOTSUPP, "command 0x" + Long.toHexString(number.data()) + " is not supported");
        }
        command = known;
        Struct response = command.response();
        out = response == null ? NOTHING : response.allocate();
        if (coreIn.bytes() < shortestRequestBytes() || coreOut.bytes() < shortestResponseBytes()) {
            throw new CommandError(Errno.ENOSPC, "the request or response is too short for " + command);
        }
        in = contents(coreIn, command.request());
        // Finding a bad pointer now means that no command has to be undone.
        call.write(coreOut.data(), out.asSlice(0, responseBytes()));
    }

    Call call() {
        return call;
    }

    VerbsCommand command() {
        return command;
    }

    MemorySegment in() {
        return in;
    }

    MemorySegment out() {
        return out;
    }

    /** How much of the response the program has room for. */
    int responseBytes() {
        return (int) Math.min(out.byteSize(), coreOut.bytes());
    }

    /** Returns rxe's addition to the request. */
    MemorySegment driverIn(Struct layout) {
        CommandError.unless(driverIn.bytes() >= layout.size(), Errno.EINVAL, "rxe's part of the request is too short");
        return contents(driverIn, layout);
    }

    /** Returns room for rxe's addition to the response. Call this before changing anything. */
    MemorySegment driverOut(Struct layout) {
        CommandError.unless(
                driverOut.bytes() >= layout.size(), Errno.EINVAL, "rxe's part of the response is too short");
        driverResponse = layout.allocate();
        call.write(driverOut.data(), driverResponse);
        return driverResponse;
    }

    /** Moves one of our descriptors into the program, whose number for it goes in a member of the response. */
    void give(Field member, int descriptor) {
        givenAt = member;
        given = descriptor;
    }

    void respond() {
        try {
            call.write(coreOut.data(), out.asSlice(0, responseBytes()));
            call.write(driverOut.data(), driverResponse);
        } catch (CommandError e) {
            Descriptors.close(givenAt == null ? -1 : given);
            throw e;
        }
        if (givenAt != null) {
            call.give(given, coreOut.data() + givenAt.offset());
        }
    }

    /** A short input is padded with zeros. A long one must end in zeros, or it asks for what we do not know. */
    private MemorySegment contents(Buffer buffer, Struct layout) {
        MemorySegment given = buffer.bytes() <= Long.BYTES
                ? MemorySegment.ofArray(new long[] {buffer.data()}).asSlice(0, buffer.bytes())
                : call.read(buffer.data(), buffer.bytes());
        long surplus = given.byteSize() - layout.size();
        CommandError.unless(
                surplus <= 0
                        || given.asSlice(layout.size()).mismatch(MemorySegment.ofArray(new byte[(int) surplus])) < 0,
                Errno.EOPNOTSUPP,
                "the request has members that are not known");
        return layout.allocate().copyFrom(given.asSlice(0, Math.min(given.byteSize(), layout.size())));
    }

    private int shortestRequestBytes() {
        return switch (command) {
            case EX_CREATE_CQ -> Uverbs.ExCreateCq.COMP_MASK.end();
            case EX_CREATE_QP -> Uverbs.ExCreateQp.COMP_MASK.end();
            case EX_MODIFY_QP -> Uverbs.ExModifyQp.BASE.end();
            default -> command.request().size();
        };
    }

    private long shortestResponseBytes() {
        return command == VerbsCommand.EX_QUERY_DEVICE
                ? Uverbs.ExQueryDeviceResp.RESPONSE_LENGTH.end()
                : out.byteSize();
    }
}

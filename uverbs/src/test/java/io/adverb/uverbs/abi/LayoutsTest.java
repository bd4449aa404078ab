package io.adverb.uverbs.abi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.adverb.uverbs.abi.Field.Kind;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Turns every layout and constant into an assertion for the C compiler to check against the system's headers. */
class LayoutsTest {
    private static final String KERNEL_HEADERS = """
            #include <rdma/ib_user_verbs.h>
            #include <rdma/ib_user_ioctl_cmds.h>
            #include <rdma/rdma_user_ioctl_cmds.h>
            #include <rdma/rdma_user_cm.h>
            #include <rdma/rdma_user_rxe.h>
            """;
    private static final String LIBRARY_HEADERS = """
            #include <infiniband/verbs.h>
            #include <rdma/rdma_cma.h>
            """;

    @Test
    void structuresAndConstantsMatchTheKernelsHeaders() throws Exception {
        List<String> claims = new ArrayList<>();
        for (Class<?> holder : List.of(Uverbs.class, Ioctl.class, Rxe.class, Ucma.class)) {
            claims.addAll(claimsOf(holder));
        }
        assertThat(claims).hasSizeGreaterThan(900);
        assertThat(compilerErrors(KERNEL_HEADERS, claims)).isEmpty();
    }

    @Test
    void commandNumbersMatchTheKernelsHeaders() throws Exception {
        List<String> claims = new ArrayList<>();
        for (VerbsCommand command : VerbsCommand.values()) {
            String name = command.isExtended()
                    ? "(IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_"
                            + command.name().substring(3) + ")"
                    : "IB_USER_VERBS_CMD_" + command;
            claims.add("(int) " + name + " == " + command.number());
            assertThat(VerbsCommand.of(command.number())).isSameAs(command);
        }
        for (CmCommand command : CmCommand.values()) {
            claims.add("RDMA_USER_CM_CMD_" + command + " == " + command.number());
            assertThat(CmCommand.of(command.number())).isSameAs(command);
        }
        assertThat(compilerErrors(KERNEL_HEADERS, claims)).isEmpty();
    }

    @Test
    void codesMatchTheLibrariesHeaders() throws Exception {
        assertThat(compilerErrors(LIBRARY_HEADERS, claimsOf(Codes.class))).isEmpty();
    }

    @Test
    void aWrongOffsetIsNoticed() throws Exception {
        assertThat(compilerErrors(KERNEL_HEADERS, List.of("offsetof(struct rxe_sge, lkey) == 8")))
                .contains("static assertion failed");
    }

    @Test
    void describesTheMembersThatAreSet() {
        MemorySegment command = Uverbs.CreateAh.LAYOUT.allocate();
        Uverbs.CreateAh.USER_HANDLE.set(command, 0x7f0000001000L);
        Uverbs.CreateAh.PD_HANDLE.set(command, 3);
        Uverbs.AhAttr.PORT_NUM.set(Uverbs.CreateAh.ATTR.slice(command), 1);
        assertThat(Uverbs.CreateAh.LAYOUT.describe(command))
                .isEqualTo("user_handle=0x7f0000001000 pd_handle=3 attr={port_num=1}");
    }

    private static List<String> claimsOf(Class<?> holder) throws IllegalAccessException {
        List<String> claims = new ArrayList<>();
        for (var constant : holder.getFields()) {
            switch (constant.get(null)) {
                case Integer value -> claims.add("(int) " + constant.getName() + " == " + value);
                case Struct struct -> claims.addAll(claimsOf(struct));
                default -> {}
            }
        }
        for (Class<?> nested : holder.getClasses()) {
            claims.addAll(claimsOf(nested));
        }
        return claims;
    }

    private static List<String> claimsOf(Struct struct) {
        String type = "struct " + struct.name();
        List<String> claims = new ArrayList<>(List.of("sizeof(" + type + ") == " + struct.size()));
        for (Field field : struct.fields()) {
            claims.add("offsetof(%s, %s) == %d".formatted(type, field.name(), field.offset()));
            if (field.kind() != Kind.TAIL) {
                claims.add("sizeof(((%s *) 0)->%s) == %d".formatted(type, field.name(), field.size()));
            }
        }
        return claims;
    }

    private static String compilerErrors(String includes, List<String> claims)
            throws IOException, InterruptedException {
        assumeTrue(
                System.getenv("CI") != null
                        || (Files.exists(Path.of("/usr/bin/gcc"))
                                && Files.exists(Path.of("/usr/include/rdma/rdma_cma.h"))),
                "needs gcc and librdmacm-dev");
        StringBuilder source = new StringBuilder("#include <stddef.h>\n").append(includes);
        claims.forEach(claim -> source.append("_Static_assert(%s, \"%s\");\n".formatted(claim, claim)));
        Process gcc = new ProcessBuilder("gcc", "-fsyntax-only", "-w", "-xc", "-")
                .redirectErrorStream(true)
                .start();
        Thread.ofVirtual().start(() -> {
            try (var input = gcc.getOutputStream()) {
                input.write(source.toString().getBytes(UTF_8));
            } catch (IOException e) {
                gcc.destroy();
            }
        });
        String output = new String(gcc.getInputStream().readAllBytes(), UTF_8);
        return gcc.waitFor() == 0 ? "" : "gcc failed: " + output;
    }
}

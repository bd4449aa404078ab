package io.adverb.nic.ibverbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.adverb.abi.CmCommand;
import io.adverb.abi.Codes;
import io.adverb.abi.Field;
import io.adverb.abi.Field.Kind;
import io.adverb.abi.Ioctl;
import io.adverb.abi.KernelCommand;
import io.adverb.abi.Nldev;
import io.adverb.abi.Rxe;
import io.adverb.abi.Struct;
import io.adverb.abi.Ucma;
import io.adverb.abi.Uverbs;
import io.adverb.abi.VerbsCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Turns every layout and constant, the kernel's and the libraries', into an assertion for the C compiler to check. The
 * headers are the system's, or those of the rdma-core whose prefix is in {@code ADVERB_RDMA_CORE}.
 */
class LayoutsTest {
    private static final Path HEADERS = Path.of(System.getenv().getOrDefault("ADVERB_RDMA_CORE", "/usr"), "include");
    private static final String KERNEL_HEADERS = """
            #include <rdma/ib_user_verbs.h>
            #include <rdma/ib_user_ioctl_cmds.h>
            #include <rdma/rdma_user_ioctl_cmds.h>
            #include <rdma/ib_user_ioctl_verbs.h>
            #include <rdma/rdma_netlink.h>
            #include <rdma/rdma_user_cm.h>
            #include <rdma/rdma_user_rxe.h>
            """;
    private static final String LIBRARY_HEADERS = """
            #include <infiniband/mlx5dv.h>
            #include <infiniband/verbs.h>
            #include <rdma/rdma_cma.h>
            """;

    @Test
    void structuresAndConstantsMatchTheKernelsHeaders() throws Exception {
        List<String> claims = new ArrayList<>();
        for (Class<?> holder : List.of(Uverbs.class, Ioctl.class, Nldev.class, Rxe.class, Ucma.class)) {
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
            assertThat(KernelCommand.find(VerbsCommand.values(), command.number()))
                    .isSameAs(command);
        }
        for (CmCommand command : EnumSet.complementOf(EnumSet.of(CmCommand.WRITE_CM_EVENT))) {
            claims.add("RDMA_USER_CM_CMD_" + command + " == " + command.number());
            assertThat(KernelCommand.find(CmCommand.values(), command.number())).isSameAs(command);
        }
        assertThat(compilerErrors(KERNEL_HEADERS, claims)).isEmpty();
    }

    @Test
    void codesMatchTheLibrariesHeaders() throws Exception {
        assertThat(compilerErrors(LIBRARY_HEADERS, claimsOf(Codes.class))).isEmpty();
    }

    @Test
    void structuresMatchTheLibrariesHeaders() throws Exception {
        List<String> claims = new ArrayList<>(claimsOf(Ibv.class));
        claims.addAll(claimsOf(Cma.class));
        claims.addAll(sameLayout(Rxe.Sge.LAYOUT, "ibv_sge", Map.of()));
        claims.addAll(sameLayout(Uverbs.Wc.LAYOUT, "ibv_wc", Map.of("ex", "imm_data", "port_num", "", "reserved", "")));

        assertThat(claims).hasSizeGreaterThan(400);
        assertThat(compilerErrors(LIBRARY_HEADERS, claims)).isEmpty();
    }

    @Test
    void aWrongOffsetIsNoticed() throws Exception {
        assertThat(compilerErrors(KERNEL_HEADERS, List.of("offsetof(struct rxe_sge, lkey) == 8")))
                .contains("static assertion failed");
    }

    private static List<String> claimsOf(Class<?> holder) throws IllegalAccessException {
        List<String> claims = new ArrayList<>();
        for (var constant : holder.getFields()) {
            switch (constant.get(null)) {
                case Integer value -> claims.add("(int) " + constant.getName() + " == " + value);
                case Struct struct ->
                    claims.addAll(claimsOf(struct, holder.getSimpleName().endsWith("Head")));
                default -> {}
            }
        }
        for (Class<?> nested : holder.getClasses()) {
            claims.addAll(claimsOf(nested));
        }
        return claims;
    }

    private static List<String> claimsOf(Struct struct, boolean isOnlyTheHead) {
        String type = "struct " + struct.name();
        List<String> claims =
                new ArrayList<>(List.of("sizeof(" + type + (isOnlyTheHead ? ") >= " : ") == ") + struct.size()));
        for (Field field : struct.fields()) {
            claims.add("offsetof(%s, %s) == %d".formatted(type, field.name(), field.offset()));
            if (field.kind() != Kind.TAIL) {
                claims.add("sizeof(((%s *) 0)->%s) == %d".formatted(type, field.name(), field.size()));
            }
        }
        return claims;
    }

    /** Claims that the library lays a structure out as the kernel does. A member renamed to nothing is the kernel's alone. */
    private static List<String> sameLayout(Struct kernels, String libraryName, Map<String, String> renamed) {
        List<String> claims = new ArrayList<>(List.of("sizeof(struct " + libraryName + ") == " + kernels.size()));
        for (Field field : kernels.fields()) {
            String member = renamed.getOrDefault(field.name(), field.name());
            if (!member.isEmpty()) {
                claims.add("offsetof(struct %s, %s) == %d".formatted(libraryName, member, field.offset()));
            }
        }
        return claims;
    }

    private static String compilerErrors(String includes, List<String> claims)
            throws IOException, InterruptedException {
        assumeTrue(
                System.getenv("CI") != null
                        || (Files.exists(Path.of("/usr/bin/gcc")) && Files.exists(HEADERS.resolve("rdma/rdma_cma.h"))),
                "needs gcc and librdmacm-dev");
        StringBuilder source = new StringBuilder("#include <stddef.h>\n").append(includes);
        claims.forEach(claim -> source.append("_Static_assert(%s, \"%s\");\n".formatted(claim, claim)));
        Process gcc = new ProcessBuilder("gcc", "-fsyntax-only", "-w", "-I" + HEADERS, "-xc", "-")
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

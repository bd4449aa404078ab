package io.adverb.architecture;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of docs/architecture.md. The compiler holds each module to its descriptor, and this holds the descriptors. */
class ModuleRulesTest {
    private static final Path CHECKOUT = Path.of("..");
    private static final List<String> LIBRARY = List.of("verbs", "linux", "soft", "abi", "nic", "run", "bundle");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            verbs   |
            linux   |
            soft    | io.adverb io.adverb.linux
            abi     | io.adverb.linux
            nic     | io.adverb io.adverb.linux io.adverb.abi
            run     | io.adverb io.adverb.linux io.adverb.abi io.adverb.soft
            bundle  | io.adverb io.adverb.soft io.adverb.nic
            netty   | io.adverb io.netty.buffer io.netty.common io.netty.transport
            messaging | io.adverb
            testkit | io.adverb io.adverb.soft org.junit.jupiter.api
            """)
    void aModuleNeedsOnlyTheJdkAndWhatLiesBeneathIt(String module, String allowed) {
        assertThat(matches(descriptor(module), "requires (?:static |transitive )*([\\w.]+);"))
                .filteredOn(name -> !name.matches("(java|jdk)\\..*|org\\.jspecify"))
                .isSubsetOf(allowed == null ? List.of() : List.of(allowed.split(" ", -1)));
    }

    @Test
    void usersSeeFourPackages() {
        assertThat(allModules().flatMap(module -> matches(descriptor(module), "(?:exports|opens) ([\\w.]+);").stream()))
                .contains("io.adverb", "io.adverb.netty")
                .isSubsetOf("io.adverb", "io.adverb.messaging", "io.adverb.netty", "io.adverb.testkit");
    }

    @ParameterizedTest
    @ValueSource(strings = {"messaging", "netty", "examples/basics", "examples/grpc"})
    void theLibrariesAboveTheApiAndTheExamplesUseOnlyWhatUsersCan(String module) {
        assertNoneMatches(sources(module, ""), "io\\.adverb\\.(spi|linux|soft|abi|nic|run|cli)\\b");
    }

    /** The command runs from the class path, where the compiler would let it reach anything. */
    @Test
    void theCommandUsesOnlyWhatModulesExportToIt() {
        List<String> exported = allModules()
                .flatMap(module ->
                        matches(descriptor(module), "exports ([\\w.]+)(?: to[^;]*io\\.adverb\\.cli[^;]*)?;").stream())
                .toList();

        assertThat(sources("cli", "")
                        .flatMap(source ->
                                matches(read(source), "import (?:static )?(io\\.adverb[a-z.]*)\\.[A-Z]").stream())
                        .filter(used -> !used.startsWith("io.adverb.cli")))
                .isNotEmpty()
                .isSubsetOf(exported);
    }

    @ParameterizedTest
    @ValueSource(strings = {"wire", "queue", "roce", "cm"})
    void theProtocolDoesNoIoAndIsToldTheTime(String layer) {
        assertNoneMatches(
                sources("soft", "io/adverb/soft/" + layer),
                "io\\.adverb\\.linux|io\\.adverb\\.soft\\.(engine|link\\.[a-z]+\\.)|java\\.nio\\.(channels|file)"
                        + "|java\\.net\\.\\w*Socket;|System\\.(nanoTime|currentTimeMillis)|Instant\\.now"
                        + "|Thread\\.(sleep|of|start)|new Thread|LockSupport");
    }

    @Test
    void onlyTheModulesOfTheNativeAccessFlagCallRestrictedMethods() {
        assertNoneMatches(
                allModules()
                        .filter(module -> !module.equals("verbs") && !module.equals("linux"))
                        .flatMap(module -> sources(module, "")),
                "(\\.|::)(reinterpret|downcallHandle|upcallStub|libraryLookup|withTargetLayout)\\b");
    }

    @Test
    void nothingUsesJniOrUnsafe() {
        assertNoneMatches(
                allModules().flatMap(module -> sources(module, "")),
                "misc\\.Unsafe|System\\.load|setAccessible|\\bnative [\\w\\[\\]]+ \\w+\\(");
    }

    @Test
    void theApiNamesNoTypeThatUsersCannotSee() throws ClassNotFoundException {
        List<String> signatures = new ArrayList<>();
        for (Path source : sources("verbs", "io/adverb").toList()) {
            String name = source.getFileName().toString().replace(".java", "");
            if (source.getParent().endsWith("adverb") && !name.equals("package-info")) {
                collectSignatures(Class.forName("io.adverb." + name), signatures);
            }
        }

        assertThat(signatures).hasSizeGreaterThan(300).noneMatch(signature -> signature.contains("io.adverb.spi"));
        for (String name : matches(String.join(" ", signatures), "(io\\.adverb\\.[A-Z][\\w$]*)")) {
            assertThat(Class.forName(name)).isPublic();
        }
    }

    @Test
    void aSearchForANameFindsOneClass() throws IOException {
        List<Path> sources = new ArrayList<>();
        for (String module : matches(read(CHECKOUT.resolve("pom.xml")), "<module>(.*)</module>")) {
            Path folder = CHECKOUT.resolve(module).resolve("src");
            if (Files.isDirectory(folder)) {
                try (Stream<Path> files = Files.walk(folder)) {
                    files.filter(file -> file.toString().matches(".*/[A-Z]\\w*\\.java"))
                            .forEach(sources::add);
                }
            }
        }

        assertThat(sources).hasSizeGreaterThan(900);
        assertThat(sources.stream().collect(groupingBy(Path::getFileName)).values())
                .filteredOn(files -> files.size() > 1)
                .isEmpty();
    }

    private static void collectSignatures(Class<?> type, List<String> signatures) {
        if (Modifier.isPublic(type.getModifiers())) {
            Stream.concat(Stream.of(type.getMethods()), Stream.of(type.getConstructors()))
                    .map(Executable::toGenericString)
                    .forEach(signatures::add);
            Stream.of(type.getFields()).map(Field::toGenericString).forEach(signatures::add);
            Stream.of(type.getDeclaredClasses()).forEach(nested -> collectSignatures(nested, signatures));
        }
    }

    private static void assertNoneMatches(Stream<Path> sources, String forbidden) {
        assertThat(sources)
                .isNotEmpty()
                .allSatisfy(source -> assertThat(matches(read(source), "(" + forbidden + ")"))
                        .as("what %s may not use", source)
                        .isEmpty());
    }

    private static Stream<String> allModules() {
        return Stream.concat(LIBRARY.stream(), Stream.of("messaging", "netty", "testkit"));
    }

    private static String descriptor(String module) {
        return read(CHECKOUT.resolve(module, "src/main/java/module-info.java"));
    }

    private static List<String> matches(String text, String pattern) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private static Stream<Path> sources(String module, String folder) {
        try (Stream<Path> files = Files.walk(CHECKOUT.resolve(module, "src/main/java", folder))) {
            return files.filter(file -> file.toString().endsWith(".java")).toList().stream();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

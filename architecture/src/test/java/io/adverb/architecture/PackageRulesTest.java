package io.adverb.architecture;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of docs/architecture.md between packages, which no module descriptor can state. */
class PackageRulesTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/architecture/"))
            .importPackages("io.adverb");

    @Test
    void packagesHaveNoCycles() {
        slices().assignedFrom(new ByPackage()).should().beFreeOfCycles().check(PRODUCT);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            wire   | link memory queue roce local cm engine
            link   | memory queue roce local cm engine
            memory | link queue roce local cm engine
            queue  | roce local cm engine
            roce   | local cm engine
            local  | roce cm engine
            cm     | queue roce local engine
            """)
    void aLayerOfTheAdapterUsesNoneAboveOrBesideIt(String layer, String forbidden) {
        for (String other : forbidden.split(" ", -1)) {
            noClasses()
                    .that()
                    .resideInAPackage("io.adverb.soft." + layer + "..")
                    .should()
                    .dependOnClassesThat()
                    .resideInAPackage("io.adverb.soft." + other + "..")
                    .check(PRODUCT);
        }
    }

    /** The API and its provider interface name each other's types, and count as one. */
    private static final class ByPackage implements SliceAssignment {
        @Override
        public SliceIdentifier getIdentifierOf(JavaClass type) {
            String name = type.getPackageName();
            return name.startsWith("io.adverb")
                    ? SliceIdentifier.of(name.equals("io.adverb.spi") ? "io.adverb" : name)
                    : SliceIdentifier.ignore();
        }

        @Override
        public String getDescription() {
            return "packages";
        }
    }
}

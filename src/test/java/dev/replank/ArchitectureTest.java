package dev.replank;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.replank.api.HaltReason;
import dev.replank.cluster.cache.View;
import dev.replank.engine.loop.Loop;
import dev.replank.kube.DriverLease;
import dev.replank.kube.Lister;
import dev.replank.plan.Planner;
import dev.replank.upgrade.LiveWorld;
import dev.replank.upgrade.providers.ProviderRegistry;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.time.Clock;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.Timer;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the packages to the table in docs/dev/architecture.md. */
class ArchitectureTest {
    /** Found by location, since the folder's name differs between a quick build and a checked one. */
    private static final JavaClasses MAIN = new ClassFileImporter()
            .importUrl(View.class.getProtectionDomain().getCodeSource().getLocation());

    /** A package may also use what these use. */
    private static final Map<String, List<String>> MAY_USE = Map.ofEntries(
            entry("text", List.of()),
            entry("cluster", List.of("text")),
            entry("api", List.of("cluster")),
            entry("cluster.storage", List.of("cluster")),
            entry("cluster.cache", List.of("api", "cluster.storage")),
            entry("rules", List.of("cluster.cache")),
            entry("engine", List.of("rules")),
            entry("plan", List.of("engine")),
            entry("kube", List.of("engine")),
            entry("provider", List.of("kube")),
            entry("probe", List.of("text")),
            entry("journal", List.of("engine", "probe")),
            entry("report", List.of("journal")),
            entry("backup", List.of("provider")),
            entry("prometheus", List.of("kube", "probe")),
            entry("upgrade", List.of("prometheus", "plan", "provider", "journal", "backup")),
            entry("sandbox", List.of("cluster")),
            entry("operator", List.of("upgrade")),
            entry("guard", List.of("upgrade")),
            entry("migrate", List.of("upgrade")),
            entry("cli", List.of("sandbox", "operator", "guard", "migrate", "report")));

    private static final String[] PURE = patterns(reach("engine").stream());

    /** The ways to a clock, chance or a thread in classes that are otherwise harmless. */
    private static final Set<String> IMPURE_METHODS = Set.of(
            "now", "systemDefault", "random", "randomUUID", "shuffle", "parallel", "parallelStream", "printStackTrace");

    static Stream<String> packages() {
        return MAY_USE.keySet().stream().sorted();
    }

    @Test
    void everyClassIsInAPackageOfTheTable() {
        classes().should().resideInAnyPackage(patterns(packages())).check(MAIN);
    }

    @ParameterizedTest
    @MethodSource("packages")
    void aPackageUsesOnlyWhatTheTableAllows(String name) {
        Set<String> allowed = reach(name);
        noClasses()
                .that()
                .resideInAnyPackage(patterns(Stream.of(name)))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(patterns(packages().filter(other -> !allowed.contains(other))))
                .allowEmptyShould(true)
                .check(MAIN);
    }

    @Test
    void thePodMoverKnowsNoUpgrade() {
        noClasses()
                .that()
                .resideInAPackage("dev.replank.engine.drain")
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                                "dev.replank.api..", "dev.replank.engine.node..", "dev.replank.engine.strategy..")
                        .and(not(belongToAnyOf(HaltReason.class))))
                .check(MAIN);
    }

    @Test
    void fabric8ComesOnlyWithKube() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        patterns(packages().filter(name -> !reach(name).contains("kube") && !name.equals("sandbox"))))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.fabric8..")
                .check(MAIN);
    }

    @Test
    void jacksonComesOnlyWithKubeOrTheJournal() {
        noClasses()
                .that()
                .resideInAnyPackage(patterns(packages()
                        .filter(name -> !reach(name).contains("kube")
                                && !name.equals("api")
                                && !name.equals("journal")
                                && !name.equals("report"))))
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.fasterxml.jackson..")
                .check(MAIN);
    }

    @Test
    void onlyTheCommandLineParsesArguments() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.replank.cli..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("picocli..")
                .check(MAIN);
    }

    @Test
    void theCommandLineLeavesLoopsLeasesPlannersAndListsToTheUseCases() {
        noClasses()
                .that()
                .resideInAPackage("dev.replank.cli..")
                .should()
                .dependOnClassesThat(
                        belongToAnyOf(Loop.class, LiveWorld.class, DriverLease.class, Planner.class, Lister.class)
                                .or(nameMatching("dev\\.replank\\.kube\\.(Watch|Watches|UpgradeResources)")))
                .check(MAIN);
    }

    @Test
    void theUseCasesPrintNothing() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.replank.upgrade..", "dev.replank.operator..")
                .should()
                .dependOnClassesThat(belongToAnyOf(PrintWriter.class, PrintStream.class))
                .orShould()
                .accessField(System.class, "out")
                .orShould()
                .accessField(System.class, "err")
                .check(MAIN);
    }

    @Test
    void onlyTheDemoAndSandboxCommandsUseTheSandbox() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.replank.sandbox..")
                .and()
                .haveNameNotMatching("dev\\.replank\\.cli\\.(Demo|Sandbox)Command(\\$.*)?")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.replank.sandbox..")
                .check(MAIN);
    }

    @Test
    void theCoreUsesOnlyValuesAndCollections() {
        var values = resideInAnyPackage(
                "dev.replank..",
                "org.jspecify.annotations",
                "java.lang",
                "java.math",
                "java.nio.charset",
                "java.time..",
                "java.util",
                "java.util.function",
                "java.util.regex",
                "java.util.stream");
        var annotations =
                resideInAnyPackage("com.fasterxml.jackson.annotation", "java.lang.annotation", "java.lang.reflect");
        classes()
                .that()
                .resideInAnyPackage(PURE)
                .and()
                .resideOutsideOfPackage("dev.replank.api")
                .should()
                .onlyDependOnClassesThat(values)
                .check(MAIN);
        // The records of api declare the resource's fields with annotations, which ResourceField reads.
        classes()
                .that()
                .resideInAPackage("dev.replank.api")
                .should()
                .onlyDependOnClassesThat(values.or(annotations))
                .check(MAIN);
    }

    @Test
    void theCoreHasNoThreadsClockOrChance() {
        noClasses()
                .that()
                .resideInAnyPackage(PURE)
                .should()
                .dependOnClassesThat(belongToAnyOf(
                        System.class,
                        Runtime.class,
                        ProcessBuilder.class,
                        ProcessHandle.class,
                        Thread.class,
                        ThreadLocal.class,
                        Timer.class,
                        Clock.class,
                        InstantSource.class,
                        Random.class,
                        SplittableRandom.class))
                .orShould()
                .accessTargetWhere(describe("the JDK gives the time, chance or a thread", ArchitectureTest::isImpure))
                .check(MAIN);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.replank.(**)").should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void everyPackageHasAPackageInfoThatMarksNullness() {
        assertThat(MAIN.stream().map(JavaClass::getPackage).distinct())
                .isNotEmpty()
                .allMatch(each -> each.isAnnotatedWith(NullMarked.class), "has a package-info with @NullMarked");
    }

    @Test
    void namesSayWhatAClassIs() {
        noClasses().should().haveNameMatching(".*(Utils?|Manager|Impl)").check(MAIN);
    }

    @Test
    void noPackageIsAHeapAndNoClassNameOccursTwice() {
        List<JavaClass> files = MAIN.stream()
                .filter(each -> each.isTopLevelClass() && !each.getSimpleName().equals("package-info"))
                .toList();

        assertThat(files.stream().collect(Collectors.groupingBy(JavaClass::getPackageName, Collectors.counting())))
                .allSatisfy((name, count) -> assertThat(count).as(name).isLessThanOrEqualTo(40));
        assertThat(files.stream()
                        .filter(each -> !each.getPackageName().equals("dev.replank.sandbox"))
                        .map(JavaClass::getSimpleName))
                .doesNotHaveDuplicates();
    }

    @Test
    void onlyTheRegistryKnowsACloudsPackage() {
        for (String cloud : List.of("anthos", "asg", "eks", "gke", "iks", "karpenter")) {
            String own = "dev.replank.provider." + cloud;
            noClasses()
                    .that()
                    .resideOutsideOfPackage(own)
                    .and()
                    .doNotBelongToAnyOf(ProviderRegistry.class)
                    .should()
                    .dependOnClassesThat()
                    .resideInAPackage(own)
                    .check(MAIN);
        }
    }

    private static boolean isImpure(JavaAccess<?> access) {
        return resideInAnyPackage("java..").test(access.getTargetOwner()) && IMPURE_METHODS.contains(access.getName());
    }

    /** The package itself, and all that it may use. */
    private static Set<String> reach(String name) {
        Set<String> reached = new TreeSet<>(Set.of(name));
        MAY_USE.get(name).forEach(used -> reached.addAll(reach(used)));
        return reached;
    }

    private static String[] patterns(Stream<String> names) {
        return names.map(name -> "dev.replank." + name + (name.equals("cluster") ? "" : ".."))
                .toArray(String[]::new);
    }
}

package io.davit.core;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.davit.api.Provisioner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.davit");

  private static Stream<JavaClass> publicTypes() {
    return SOURCE.stream()
        .filter(not(resideInAnyPackage("..internal..")))
        .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC));
  }

  @Test
  void theApiNeedsOnlyWhatPluginsAreGiven() {
    classes()
        .that()
        .resideInAPackage("io.davit.api..")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "io.davit.api..",
            "java..",
            "org.pf4j",
            "org.jspecify..",
            "com.github.benmanes.caffeine..")
        .check(SOURCE);
  }

  @Test
  void theLocalPluginUsesOnlyWhatAnyPluginCan() {
    String local = "io.davit.core.internal.local";
    classes()
        .that()
        .resideInAPackage(local)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            local,
            "io.davit.api",
            "io.davit.api.host",
            "java..",
            "jakarta.inject",
            "org.jspecify..",
            "org.slf4j",
            "com.github.benmanes.caffeine.cache",
            // A library that any plugin may bundle.
            "com.fasterxml.jackson..")
        .check(SOURCE);
  }

  @ParameterizedTest
  @CsvSource({
    "io.fabric8..,..kubernetes.. ..cluster.. ..controller.. ..migration.. ..audit..",
    "org.sqlite..,..catalog..",
    "java.sql..,..catalog..",
    "org.apache.sshd..,..ssh..",
    "io.micrometer..,..micrometer.. ..kubernetes.. ..controller..",
    "org.junit..,..testkit.."
  })
  void anOptionalLibraryStaysWhereItIsUsed(String library, String users) {
    noClasses()
        .that()
        .resideOutsideOfPackages(users.split(" "))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(SOURCE);
  }

  @Test
  void theRuntimeKnowsNoFrontEnd() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "io.davit.core",
            "..internal",
            "..loading..",
            "..calls..",
            "..internal.volumes..",
            "..support..",
            "..internal.host..",
            "..internal.node..",
            "..local..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..claims..",
            "..objects..",
            "..manifests..",
            "..catalog..",
            "..cluster..",
            "..controller..",
            "io.davit..kubernetes..",
            "..migration..",
            "..audit..")
        .check(SOURCE);
  }

  @Test
  void internalPackagesFormNoCycle() {
    slices()
        .matching("io.davit.core.(**)")
        .should()
        .beFreeOfCycles()
        .check(SOURCE.that(resideInAnyPackage("io.davit.core.internal..")));
  }

  @Test
  void onlyTheLifeCycleAbandonsOrDeletes() {
    assertThat(callersOf(Volumes.class))
        .containsExactlyInAnyOrder(
            "VolumeCreation",
            "DeleteGuard",
            // These only carry a call of the two above to a node.
            "NodeVolumes",
            "CallDispatch",
            "ContractFixture",
            "ProvisionChecks",
            "PoolChecks",
            "MountChecks",
            "UsageChecks",
            "CopyChecks");
    assertThat(callersOf(Snapshots.class))
        .containsOnly(
            "SnapshotCreation", "DeleteGuard", "NodeSnapshots", "CallDispatch", "CopyChecks");
    // The runtime's own calls to a plugin, which lie behind the two above.
    assertThat(callersOf(Provisioner.class))
        .containsExactlyInAnyOrder("BackEndCreation", "BackEndOperations");
  }

  private static Set<String> callersOf(Class<?> type) {
    return SOURCE.stream()
        .flatMap(caller -> caller.getAccessesFromSelf().stream())
        .filter(access -> access.getTargetOwner().isAssignableTo(type))
        .filter(access -> Set.of("abandon", "delete").contains(access.getName()))
        .map(access -> access.getOriginOwner().getSimpleName())
        .collect(Collectors.toSet());
  }

  @Test
  void theLifeCycleKnowsNoStore() {
    noClasses()
        .that()
        .resideInAPackage("..lifecycle..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..catalog..", "..cluster..", "..controller..", "..objects..", "..internal.volumes..")
        .check(SOURCE);
  }

  @Test
  void noTwoClassesShareAName() {
    assertThat(
            SOURCE.stream()
                .filter(
                    type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                .map(JavaClass::getSimpleName))
        .doesNotHaveDuplicates();
  }

  @Test
  void publicTypesCanGrowAndShowNothingInternal() {
    assertThat(publicTypes()).isNotEmpty().noneMatch(JavaClass::isRecord);
    assertThat(
            publicTypes()
                .flatMap(type -> type.getCodeUnits().stream())
                .filter(
                    member ->
                        member.getModifiers().contains(JavaModifier.PUBLIC)
                            || member.getModifiers().contains(JavaModifier.PROTECTED))
                .filter(
                    member ->
                        member.getAllInvolvedRawTypes().stream()
                            .anyMatch(resideInAnyPackage("..internal.."))))
        .isEmpty();
  }

  @Test
  void guiceAndFabric8StayOffTheMainBuilder() {
    assertThat(
            SOURCE.get(DavitBuilder.class).getMethods().stream()
                .flatMap(method -> method.getAllInvolvedRawTypes().stream()))
        .noneMatch(resideInAnyPackage("com.google..", "io.fabric8.."));
  }

  @Test
  void everyPublicTypeIsDocumented() throws IOException {
    Path root = Path.of(System.getProperty("davit.root"));
    for (JavaClass type : publicTypes().toList()) {
      String file = type.getName().replaceFirst("\\$.*", "").replace('.', '/') + ".java";
      String source =
          Files.readString(
              root.resolve(file.startsWith("io/davit/api/") ? "api" : "core")
                  .resolve("src/main/java")
                  .resolve(file));
      assertThat(source)
          .as(type.getName())
          .containsPattern(
              "\\*/\\s+(@\\w+\\s+)*(\\w+ )*(class|interface|enum) " + type.getSimpleName() + "\\b");
    }
  }
}

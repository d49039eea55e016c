package io.davit.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.davit.lab.support.Archive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The command line and the CSI server use nothing that another host could not. */
class PublicApiTest {
  private static final DescribedPredicate<JavaClass> INTERNAL =
      resideInAPackage("io.davit..internal..");
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.davit.core", "io.davit.cli", "io.davit.csi");

  @Test
  void theFrontEndsUseNoInternalClass() {
    noClasses()
        .that()
        .resideInAnyPackage("io.davit.cli..", "io.davit.csi..")
        .should()
        .dependOnClassesThat(INTERNAL)
        .check(CLASSES);
  }

  /** The compiler inlines constants, so ArchUnit cannot see where they came from. */
  @Test
  void theirSourcesNameNoInternalPackage() throws IOException {
    List<Path> sources;
    try (Stream<Path> files = Files.walk(Archive.ROOT.resolve("distribution/src/main/java"))) {
      sources = files.filter(Files::isRegularFile).toList();
    }

    assertThat(sources).isNotEmpty();
    for (Path source : sources) {
      assertThat(Files.readAllLines(source))
          .as(source.toString())
          .noneMatch(line -> line.matches(".*io\\.davit\\.[\\w.]*\\binternal\\b.*"));
    }
  }

  @Test
  void noPublicSignatureOfCoreMentionsAnInternalType() {
    List<JavaClass> types =
        CLASSES.stream()
            .filter(resideInAnyPackage("io.davit.core.."))
            .filter(type -> !INTERNAL.test(type) && isVisible(type))
            .toList();

    assertThat(types).isNotEmpty();
    for (JavaClass type : types) {
      assertThat(mentionedBy(type)).as(type.getName()).noneMatch(INTERNAL);
    }
  }

  private static Stream<JavaClass> mentionedBy(JavaClass type) {
    Stream<JavaClass> inHeading =
        Stream.of(
                type.getSuperclass().stream(),
                type.getInterfaces().stream(),
                type.getTypeParameters().stream())
            .<JavaType>flatMap(parts -> parts)
            .flatMap(part -> part.getAllInvolvedRawTypes().stream());
    Stream<JavaClass> inMembers =
        type.getMembers().stream()
            .filter(PublicApiTest::isVisible)
            .map(JavaMember::getAllInvolvedRawTypes)
            .flatMap(Set::stream);
    return Stream.concat(inHeading, inMembers);
  }

  private static boolean isVisible(HasModifiers part) {
    return part.getModifiers().contains(JavaModifier.PUBLIC)
        || part.getModifiers().contains(JavaModifier.PROTECTED);
  }
}

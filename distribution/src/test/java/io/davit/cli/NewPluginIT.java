package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.Davit;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code plugins new}. The script .ci/plugins also builds its project with Maven, and loads it. */
class NewPluginIT {
  @TempDir Path folder;

  private Shell.Result generate(String id, Path project) {
    return new Archive(folder.resolve("home")).run("plugins", "new", "--", id, project.toString());
  }

  @ParameterizedTest
  @CsvSource({
    "my--nas-2, mynas2.MyNas2Plugin",
    "native, native_.NativePlugin",
    "storage, storage.MyStoragePlugin",
    "sample-sample, samplesample.SampleSamplePlugin"
  })
  void anyIdGivesCodeThatCompiles(String id, String type) throws IOException {
    Path project = folder.resolve("project");
    new PluginProject(Archive.FOLDER.resolve("sdk"), id).writeTo(project);
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-proc:none",
                "-d",
                folder.toString(),
                "-cp",
                System.getProperty("java.class.path")));
    try (Stream<Path> files = Files.walk(project)) {
      files.map(Path::toString).filter(file -> file.endsWith(".java")).forEach(arguments::add);
    }
    ByteArrayOutputStream errors = new ByteArrayOutputStream();

    int exit =
        ToolProvider.getSystemJavaCompiler()
            .run(null, errors, errors, arguments.toArray(String[]::new));

    assertThat(exit).as("%s", errors).isZero();
    assertThat(folder.resolve("com/example/" + type.replace('.', '/') + ".class")).exists();
    assertThat(project.resolve("src/main/resources/META-INF/services/io.davit.api.StoragePlugin"))
        .hasContent("com.example." + type);
    assertThat(project.resolve("pom.xml"))
        .content()
        .contains("<Plugin-Id>" + id + "<", "<davit.version>" + Davit.version() + "<");
  }

  @Test
  void aSecondRunOverwritesNothing() throws IOException {
    Path project = Files.createDirectory(folder.resolve("empty"));
    assertThat(generate("nas", project).ok()).contains("mvn verify");
    assertThat(project.resolve(".gitignore")).exists();
    assertThat(project.resolve("repository"))
        .isDirectoryRecursivelyContaining("glob:**/davit-core-*-????????-testkit.jar");
    Path edited = Files.writeString(project.resolve("pom.xml"), "mine");

    assertThat(generate("nas", project).failed(2)).contains("is not empty");
    assertThat(generate("nas", edited).failed(2)).contains("is not a folder");
    assertThat(edited).hasContent("mine");
    assertThat(folder.resolve("home")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({"../Up, a plugin id is", "local, is reserved", "iscsi, is reserved"})
  void aBadIdWritesNothing(String id, String message) {
    assertThat(generate(id, folder.resolve("project")).failed(2)).contains(message).hasLineCount(1);
    assertThat(folder).isEmptyDirectory();
  }
}

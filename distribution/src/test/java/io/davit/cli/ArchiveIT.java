package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.core.Davit;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The launcher and the archive, as a user meets them. */
class ArchiveIT {
  @TempDir Path folder;

  /**
   * Returns the tarball unpacked; a build with -Dquick makes none, so there the folder is copied.
   */
  private Path unpack() throws IOException {
    Path root = Files.createDirectory(folder.resolve("my 'tools'"));
    if (System.getProperty("quick") == null) {
      Path tarball = Archive.FOLDER.resolveSibling("davit-" + Davit.version() + ".tar.gz");
      Shell.run("tar", "-xzf", tarball.toString(), "--strip-components=1", "-C", root.toString())
          .ok();
    } else {
      Shell.run("cp", "-a", Archive.FOLDER + "/.", root.toString()).ok();
    }
    return root;
  }

  @Test
  void everyUserCanReadTheJars() throws IOException {
    assertThat(Shell.run("find", unpack().toString(), "-name", "*.jar", "!", "-perm", "-o=r").ok())
        .isEmpty();
  }

  private Shell.Result inFolder(String script) {
    return Shell.run(
        "env",
        "-C",
        folder.toString(),
        "DAVIT_HOME=" + folder.resolve("home"),
        "XDG_CACHE_HOME=" + folder.resolve("cache"),
        "JAVA_HOME=" + System.getProperty("java.home"),
        "LC_ALL=C",
        "bash",
        "-ec",
        script);
  }

  @Test
  void variablesNameSeveralPluginFoldersAndBarredRanges() throws IOException {
    Files.createSymbolicLink(folder.resolve("davit"), Archive.FOLDER.resolve("bin/davit"));
    Files.createSymbolicLink(folder.resolve("a:b"), Archive.PLUGINS);
    Files.createSymbolicLink(folder.resolve("shipped"), Archive.PLUGINS);
    Files.createDirectory(folder.resolve("empty"));
    String plugins = " DAVIT_CLASS_CACHE=off ./davit plugins";

    assertThat(inFolder("DAVIT_PLUGINS=empty:shipped" + plugins).ok()).contains("glusterfs");
    assertThat(inFolder("DAVIT_PLUGINS=a:b DAVIT_BAR_RANGES=10.0.0.0/8,ten" + plugins).failed(2))
        .contains("ten")
        .doesNotContain("10.0.0.0/8,", "plugins folder");
  }

  @Test
  void theQuickStartRunsThroughALinkFromAPathWithASpace() throws IOException {
    Path root = unpack();
    Files.createSymbolicLink(folder.resolve("davit"), folder.relativize(root.resolve("bin/davit")));

    Shell.Result result =
        inFolder(
            """
            export DAVIT_CLASS_CACHE=off
            volumes=$'vol\\xc3\\xbcmes'
            trap './davit unmount "$volumes/data"' EXIT
            ./davit apply -f my*/examples/quickstart.yaml --mount "$volumes"
            echo written >"$volumes/data/file"
            cat home/plugins/local/volumes/*/*/file
            """);

    assertThat(result.ok()).contains("mounted at vol\u00fcmes/data\nwritten\n");
    assertThat(result.err()).as("one note, and nothing from the JVM").hasLineCount(1);
  }

  @Test
  @DisabledIfSystemProperty(named = "quick", matches = ".*", disabledReason = "it makes no Javadoc")
  void theTarballCarriesTheJavadocOfPublicPackagesAndTheTemplate() throws IOException {
    Path sdk = unpack().resolve("sdk");

    assertThat(Files.readAllLines(sdk.resolve("javadoc/element-list")))
        .contains("io.davit.api", "io.davit.api.host", "io.davit.core", "io.davit.testkit")
        .noneMatch(name -> name.contains("internal"));
    assertThat(sdk.resolve("javadoc/io/davit/testkit/PluginContract.html")).exists();
    assertThat(sdk.resolve("template/.gitignore")).exists();
  }

  @Test
  void aUsersHeapOptionsReplaceTheLaunchers() {
    String controller = " " + Archive.FOLDER.resolve("bin/davit") + " controller --help";
    String flags = "DAVIT_JAVA_OPTS=-XX:+PrintCommandLineFlags";
    assertThat(inFolder(flags + controller).ok()).contains("MaxHeapFreeRatio=30");
    assertThat(inFolder(flags + "' -XX:MinHeapFreeRatio=40'" + controller).ok())
        .contains("MinHeapFreeRatio=40")
        .doesNotContain("MaxHeapFreeRatio");
  }

  @Test
  void listingClaimsUsesTheClassCacheAndLoadsNoRuntime() throws IOException {
    Files.createSymbolicLink(folder.resolve("davit"), Archive.FOLDER.resolve("bin/davit"));
    // At the lowest priority, the cache's writer would wait for all the tests that run beside it.
    Path nice = Files.createDirectory(folder.resolve("bin")).resolve("nice");
    Files.writeString(nice, "#!/bin/sh\nshift 2\nexec \"$@\"\n");
    Files.setPosixFilePermissions(nice, PosixFilePermissions.fromString("rwx------"));
    inFolder(
            "PATH=$PWD/bin:$PATH DAVIT_CLASS_CACHE=on ./davit apply -f \"$(dirname \"$(readlink davit)\")/../examples/quickstart.yaml\"")
        .ok();

    Path cache = folder.resolve("cache/davit");
    await()
        .atMost(Duration.ofMinutes(5))
        .pollInterval(Duration.ofMillis(500))
        .until(
            () -> inFolder("ls cache/davit/[0-9]*.jsa && flock -n cache/davit true").exit() == 0);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(cache)))
        .isEqualTo("rwx------");
    assertThat(
            inFolder(
                    "DAVIT_CLASS_CACHE=on DAVIT_JAVA_OPTS=-Xlog:class+load:file=classes ./davit get claims")
                .ok())
        .contains("Bound");
    List<String> loaded = Files.readAllLines(folder.resolve("classes"));
    // A class of the JDK, since JDK 17 caches none from jars in a path with a space.
    assertThat(loaded)
        .filteredOn(line -> line.contains(" java.sql.Connection "))
        .singleElement()
        .asString()
        .endsWith("source: shared objects file");
    Pattern heavy =
        Pattern.compile(
            "com.google.inject|io.fabric8|org.apache.hc|org.pf4j|io.grpc|DavitRuntime|databind.ObjectMapper ");
    assertThat(loaded.stream().filter(heavy.asPredicate())).isEmpty();
  }

  @Test
  void everyPluginHasACurrentReferencePage() throws IOException {
    Archive davit = new Archive(folder);
    JsonNode plugins = new ObjectMapper().readTree(davit.run("plugins", "-o", "json").ok());
    assertThat(plugins.findValuesAsText("id")).contains("local", "glusterfs");
    assertThat(plugins.findValuesAsText("state")).containsOnly("loaded");
    try (Davit runtime = Davit.builder().home(folder).plugins(Archive.PLUGINS).build()) {
      for (String id : plugins.findValuesAsText("id")) {
        assertThat(Archive.ROOT.resolve("docs/reference/" + id + ".md"))
            .as("./davit plugins describe %1$s -o markdown > docs/reference/%1$s.md", id)
            .hasContent(new PluginDescription(runtime.plugin(id)).markdown());
      }
    }
  }

  static Stream<Arguments> inputPastALimit() {
    StringBuilder laughs = new StringBuilder("a0: &a0 [x, x, x, x, x, x, x, x, x]\n");
    for (int i = 1; i < 12; i++) {
      laughs.append("a%1$d: &a%1$d [%2$s]\n".formatted(i, ("*a" + (i - 1) + ",").repeat(9)));
    }
    return Stream.of(
        arguments("larger than 16 MiB", "# \u20ac comment\n".repeat(1_400_000)),
        arguments(
            "more than 1,000,000 keys and values",
            "[" + "{\"\u20ac\":{}},".repeat(1_500_000) + "1]"),
        arguments("more than 1,000,000 keys and values", laughs.toString()),
        arguments(
            "larger than 16 MiB",
            "a: &a " + "x".repeat(1 << 20) + "\nb: [" + "*a,".repeat(1000) + "]"),
        arguments("nested more than 64", "- ".repeat(100_000) + "x"),
        arguments("longer than 2 MiB", "a: " + "x".repeat(15 << 20)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource
  void inputPastALimit(String message, String input) {
    List<String> command = new ArrayList<>(List.of("env", "DAVIT_JAVA_OPTS=-Xmx256m"));
    command.addAll(new Archive(folder.resolve("home")).command("apply", "-f", "-"));

    assertThat(Shell.run(command, input).failed(2)).contains(message).hasLineCount(1);
    assertThat(folder.resolve("home")).doesNotExist();
  }
}

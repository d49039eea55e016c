package io.davit.core.internal.loading;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.core.PluginStatus;
import io.davit.core.internal.support.Machine;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PackagingTest extends PluginFolder {
  private static TestJar plugin(String answer) {
    return new TestJar("packed")
        .library("static String name() { return \"" + answer + "\"; }")
        .answer("Library.name()");
  }

  private void dropZip(Map<String, byte[]> files) throws IOException {
    TestJar.write(folder.resolve("a.zip"), TestJar.zip(files));
  }

  private String onlyFailure() {
    davit = builder().build();
    assertThat(failures()).hasSize(1);
    return failures().get(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a.jar", "a.zip", "A B%.ZIP", "a"})
  void aWatchedPluginIsLoadedUpgradedAndUnloaded(String name) throws IOException {
    davit = builder().watchPlugins(Duration.ofMillis(20)).build();
    davit.plugins();

    // Written aside and renamed, as the docs advise.
    Path aside = Files.createDirectory(folder.resolve(".new"));
    Files.move(plugin("old").withProperties().writeTo(aside.resolve(name)), folder.resolve(name));
    awaitChange("packed 1.0.0 LOADED");
    assertThat(ask("packed")).isEqualTo("old");
    Files.move(
        plugin("new").version("2.0.0").writeTo(aside.resolve("2" + name)),
        folder.resolve("2" + name));
    awaitChange("packed 2.0.0 LOADED");
    assertThat(ask("packed")).isEqualTo("new");
    assertThat(PrivateFiles.list(folder)).as("nothing is unpacked there").hasSize(2);

    TestJar.remove(folder.resolve(name));
    TestJar.remove(folder.resolve("2" + name));
    awaitChange("packed 2.0.0 UNLOADED");
  }

  @Test
  void aFolderRunsFromACopyAndAChangeDeepInsideItIsAnUpgrade() throws IOException {
    Path library = drop("a", plugin("old")).resolve("lib/library.jar");
    byte[] next = plugin("new").layout().get("lib/library.jar");
    davit = builder().build();
    davit.plugins();

    Files.write(library, Arrays.copyOf(next, next.length / 2));
    davit.reloadPlugins();
    assertThat(failures()).singleElement().asString().contains("lib/library.jar");
    assertThat(ask("packed")).isEqualTo("old");

    Files.write(library, next);
    davit.reloadPlugins();
    assertThat(ask("packed")).isEqualTo("new");
  }

  @Test
  void anEmptiedFolderCountsAsRemoved() throws IOException {
    Path plugin = drop("a", plugin("old"));
    davit = builder().build();
    ask("packed");

    for (Path part : PrivateFiles.list(plugin)) {
      TestJar.remove(part);
    }
    davit.reloadPlugins();

    assertThat(changes).contains("packed 1.0.0 UNLOADED");
  }

  @Test
  void aPluginMayBeAJarInLibWithOnlyAnIdAndAVersion() throws IOException {
    dropZip(
        Map.of(
            "plugin.properties",
            "\uFEFFplugin.id = packed \r\nplugin.version=1.0.0 \r\nplugin.dependencies=other?\r\n"
                .getBytes(UTF_8),
            "lib\\plugin.jar",
            plugin("whole").bytes()));
    davit = builder().build();

    assertThat(ask("packed")).isEqualTo("whole");
  }

  @Test
  void aManifestWinsOverALibrarysProperties() throws IOException {
    drop("a.jar", plugin("ours").entry("plugin.properties", "plugin.id=other".getBytes(UTF_8)));
    davit = builder().build();

    assertThat(ask("packed")).isEqualTo("ours");
  }

  @Test
  void whatEditorsAndMacOsLeaveBehindIsIgnored() throws IOException {
    Path plugin = drop("a", plugin("fine"));
    TestJar.write(plugin.resolve("lib/._library.jar"), new byte[10]);
    Files.createSymbolicLink(plugin.resolve(".#plugin.properties"), Path.of("me@here.123"));
    davit = builder().build();

    assertThat(ask("packed")).isEqualTo("fine");
  }

  @Test
  void aZipWithOneNameTwiceSaysSo() throws IOException {
    Map<String, byte[]> files = plugin("").layout();
    files.put("./lib/library.jar", new byte[1]);
    dropZip(files);

    assertThat(onlyFailure()).contains("two entries named lib/library.jar");
  }

  @Test
  void aFolderOfSpareJarsDoesNotStandInForThePluginOfItsName() throws IOException {
    Path jar = drop("a.jar", plugin("old"));
    plugin("").writeTo(PrivateFiles.createDirectories(folder.resolve("packed")).resolve("a.jar"));
    assertThat(onlyFailure()).contains("Move plugin jars up");

    Files.delete(jar);
    davit.reloadPlugins();

    assertThat(changes).contains("packed 1.0.0 UNLOADED");
  }

  @Test
  void aPluginWhoseFileNowHoldsAnotherIsUnloaded() throws IOException {
    drop("a.jar", plugin("old"));
    davit = builder().build();
    ask("packed");

    drop("a.jar", new TestJar("other"));
    davit.reloadPlugins();

    assertThat(changes).contains("packed 1.0.0 UNLOADED", "other 1.0.0 LOADED");
  }

  @Test
  void anUnreadableListHoldsBackOnlyItsFoldersPluginsUntilItIsMended() throws IOException {
    drop("a.jar", plugin("on"));
    Path list = Files.createDirectory(folder.resolve("disabled.txt"));
    assertThat(onlyFailure()).contains("cannot read " + list);
    assertThat(davit.findPlugin("local")).isPresent();

    Files.delete(list);
    davit.reloadPlugins();

    assertThat(ask("packed")).isEqualTo("on");
  }

  @Test
  void aJarForTheFirstReleaseMayHaveAPluginClassThatIsNone() throws IOException {
    drop(
        "a.jar",
        plugin("old")
            .manifest("Plugin-Requires", "0.1.0")
            .manifest("Plugin-Class", "sample.Sample"));
    davit = builder().build();

    assertThat(ask("packed")).isEqualTo("old");
  }

  @Test
  void aPluginThatFailsToStartIsNotStopped() throws IOException {
    drop(
        "a.jar",
        new TestJar("packed")
            .heading("public class Sample extends org.pf4j.Plugin")
            .manifest("Plugin-Class", "sample.Sample")
            .members(
                """
                @jakarta.inject.Inject io.davit.api.host.Host host;
                void note(String step) { host.writeFile(java.nio.file.Path.of(step), new byte[0]); }
                public void start() { note("start"); throw ErrorKind.DENIED.error("no licence"); }
                public void stop() { note("stop"); }
                """));

    assertThat(onlyFailure()).isEqualTo("no licence");
    assertThat(PrivateFiles.list(home.resolve("plugins/packed")))
        .map(PrivateFiles::name)
        .containsExactly("start");
  }

  @Test
  void aHostMayCarryAZip(@TempDir Path other) throws IOException {
    Path zip = plugin("carried").writeTo(other.resolve("a.zip"));
    davit = builder().pluginJar(zip.toUri().toURL()).build();

    assertThat(ask("packed")).isEqualTo("carried");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "public Main() {}",
        "@SuppressWarnings(\"deprecation\") public Main(org.pf4j.PluginWrapper w) { super(w); }",
        "@jakarta.inject.Inject Main(java.time.Clock clock) {}"
      })
  void aPluginClassIsStartedFirstAndStoppedLast(String constructor) throws IOException {
    drop(
        "a.zip",
        new TestJar("packed")
            .manifest("Plugin-Class", "sample.Sample$Main")
            .members(
                """
                public static class Main extends org.pf4j.Plugin {
                  %s
                  @jakarta.inject.Inject io.davit.api.host.Host host;
                  String steps = "";
                  public void start() { steps += "start "; }
                  public void stop() { host.writeFile(java.nio.file.Path.of("steps"), (steps + "stop").getBytes()); }
                }
                final Main main;
                @jakarta.inject.Inject Sample(Main main) { this.main = main; main.steps += "construct "; }
                public void close() { main.steps += "close "; }
                """
                    .formatted(constructor)));
    davit = builder().build();
    ask("packed");

    davit.close();

    assertThat(home.resolve("plugins/packed/steps")).hasContent("start construct close stop");
  }

  @Test
  void aPluginWhoseStopThrowsIsStillClearedAway() throws IOException {
    drop(
        "a.zip",
        new TestJar("packed")
            .heading("public class Sample extends org.pf4j.Plugin")
            .manifest("Plugin-Class", "sample.Sample")
            .members(
                """
                boolean started;
                public void start() { started = true; }
                public void stop() { throw new AssertionError(); }
                """)
            .answer("started"));
    davit = builder().build();
    assertThat(ask("packed")).isEqualTo("true");

    Files.delete(folder.resolve("a.zip"));
    davit.reloadPlugins();

    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThat(PrivateFiles.list(home.resolve("loaded")))
                    .flatMap(PrivateFiles::list)
                    .isEmpty());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "disabled.txt|# not today\\r\\n\\r\\npacked \\r\\n|disabled.txt names it",
        "enabled.txt|other|enabled.txt does not name it"
      })
  void theListsDisableAndEnableAPluginLive(String file, String text, String reason)
      throws IOException {
    drop("a.jar", plugin("on"));
    drop("b.jar", new TestJar("other"));
    davit = builder().watchPlugins(Duration.ofMillis(20)).build();
    ask("packed");

    Files.write(folder.resolve(file), text.translateEscapes().getBytes(UTF_16));
    awaitChange("packed 1.0.0 DISABLED");

    assertFails(ErrorKind.UNAVAILABLE, () -> ask("packed")).hasMessageContaining(reason);
    assertThat(davit.plugins())
        .map(status -> status.id() + " " + status.state())
        .containsExactly("local LOADED", "other LOADED", "packed DISABLED");
    changes.clear();
    Files.writeString(folder.resolve(file), "\n");
    awaitChange("packed 1.0.0 LOADED");
    assertThat(ask("packed")).isEqualTo("on");
  }

  @Test
  void aDisabledPluginNeverRuns() throws IOException {
    drop("a.jar", new TestJar("packed").members("static { if (true) throw new Error(); }"));
    Files.writeString(folder.resolve("disabled.txt"), "packed");

    assertThat(onlyFailure()).isEqualTo("disabled.txt names it");
    assertThat(changes).noneMatch(change -> change.startsWith("packed"));
    assertThat(davit.diagnose()).noneMatch(problem -> problem.contains("packed"));
    assertThat(davit.failedPlugins()).isEmpty();
  }

  @Test
  void whatLooksLikeAPluginIsListedWithItsReason() throws IOException {
    drop("bare.jar", plugin("").without("META-INF/MANIFEST.MF"));
    Map<String, byte[]> wrapped = new TreeMap<>();
    plugin("").layout().forEach((name, bytes) -> wrapped.put("top/" + name, bytes));
    TestJar.write(folder.resolve("wrapped.zip"), TestJar.zip(wrapped));
    TestJar.write(folder.resolve("text.zip"), new byte[10]);
    TestJar.write(folder.resolve("plugin.tar.gz"), new byte[10]);
    plugin("").writeTo(PrivateFiles.createDirectories(folder.resolve("nested")).resolve("a.jar"));
    PrivateFiles.write(
        folder.resolve("hollow/plugin.properties"),
        "plugin.id=hollow\nplugin.version=1.0.0".getBytes(UTF_8));
    Files.createSymbolicLink(drop("looped", plugin("")).resolve("lib/up"), Path.of(".."));
    PrivateFiles.write(folder.resolve("notes/todo.txt"), new byte[0]);
    drop("old.jar.bak", plugin(""));
    davit = builder().localPlugin(false).build();

    Map<String, String> expected =
        Map.of(
            "bare.jar", "it has no manifest with a Plugin-Id",
            "wrapped.zip", "not the folder itself",
            "text.zip", "not a whole zip",
            "plugin.tar.gz", "a jar, a zip or a folder",
            "nested/", "Move plugin jars up",
            "hollow", "no folder classes/",
            "looped/", "lib/up");
    assertThat(davit.plugins())
        .allSatisfy(
            status -> assertThat(status.failure().get()).contains(expected.get(status.id())))
        .map(PluginStatus::id)
        .containsExactlyInAnyOrderElementsOf(expected.keySet());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"../../../escaped", "lib/../../../../escaped", "..\\..\\..\\escaped", "/"})
  void aZipCannotWriteOutsideItsFolder(String name) throws IOException {
    Map<String, byte[]> files = plugin("").layout();
    files.put(name.equals("/") ? home.resolve("escaped").toString() : name, new byte[1]);
    dropZip(files);

    assertThat(onlyFailure()).contains("escaped lies outside its folder");
    assertThat(home.resolve("escaped")).doesNotExist();
    assertThat(PrivateFiles.list(home.resolve("loaded"))).flatMap(PrivateFiles::list).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"536870913,more than the limit of 512Mi", "10,zz-filler is damaged"})
  void aZipIsHeldToItsLimitAndToTheSizesThatItDeclares(int declared, String reason)
      throws IOException {
    Map<String, byte[]> files = plugin("").layout();
    files.put("zz-filler", new byte[1 << 20]);
    byte[] zip = TestJar.zip(files);
    // In the zip's directory, an entry's size stands 22 bytes before its name.
    int size = new String(zip, ISO_8859_1).lastIndexOf("zz-filler") - 22;
    ByteBuffer.wrap(zip).order(ByteOrder.LITTLE_ENDIAN).putInt(size, declared);
    TestJar.write(folder.resolve("a.zip"), zip);

    assertThat(onlyFailure()).contains(reason);
  }

  @ParameterizedTest
  @CsvSource({"50000,0", "126,400"})
  void aZipOfTooManyFilesOrFoldersIsRefused(int entries, int depth) throws IOException {
    Map<String, byte[]> files = plugin("").layout();
    for (int i = 0; i < entries; i++) {
      files.put(i + "/a".repeat(depth), new byte[0]);
    }
    dropZip(files);

    assertThat(onlyFailure()).contains("more than the limit of 50000 files");
  }

  @Test
  void aFolderWithAFileThatAnyoneMayWriteIsRefusedOnlyToRoot() throws IOException {
    Files.setPosixFilePermissions(
        drop("a", plugin("")).resolve("lib/library.jar"),
        PosixFilePermissions.fromString("rw-rw-rw-"));
    davit = builder().build();

    assertThat(failures())
        .hasSize(Machine.isRoot() ? 1 : 0)
        .allMatch(reason -> reason.contains("anyone may write"));
  }
}

package io.davit.core.internal.loading;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.api.ErrorKind;
import io.davit.api.Provisioner;
import io.davit.api.StoragePlugin;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.DavitRuntime;
import io.davit.core.internal.host.Settings;
import io.davit.core.internal.support.Machine;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.Logger;

class LoadingTest extends PluginFolder {
  static Stream<Arguments> brokenJars() {
    return Stream.of(
        arguments(
            new TestJar("bad").manifest("Plugin-Dependencies", "absent"),
            "depends on the plugins [absent]"),
        arguments(
            new TestJar("bad").without("META-INF/services/io.davit.api.StoragePlugin"),
            "it has no extension"),
        arguments(
            new TestJar("bad").services("sample.Absent"),
            "names sample.Absent, which is not in the plugin"),
        arguments(new TestJar("bad").services("sample.Library"), "does not implement"),
        arguments(
            new TestJar("bad").members("Object o = new Library();").without("sample/Library.class"),
            "needs the class sample.Library"),
        arguments(
            new TestJar("bad").members("static { if (true) throw new StackOverflowError(); }"),
            "StackOverflowError"),
        arguments(
            new TestJar("bad").members("@jakarta.inject.Inject Sample(Runnable r) {}"),
            "java.lang.Runnable was bound. If a Guice module binds it, name that as Davit-Module in the manifest"),
        arguments(
            new TestJar("bad").manifest("Plugin-Requires", "99.0.0"),
            "requires Davit 99.0.0, and this is " + Davit.version()),
        arguments(
            new TestJar("bad").manifest("Plugin-Requires", "soon"), "not a version or a range"),
        arguments(
            new TestJar("bad").members("@com.google.inject.Inject Sample(java.time.Clock c) {}"),
            "sample.Sample has @com.google.inject.Inject, which is ignored here: use @jakarta.inject.Inject"),
        arguments(
            new TestJar("bad").members("Sample(java.time.Clock c) {}"),
            "sample.Sample has no constructor to inject: mark one with @jakarta.inject.Inject"),
        arguments(
            new TestJar("bad").asExtension().without("META-INF/extensions.idx"),
            "only if PF4J's annotation processor has written"),
        arguments(
            new TestJar("bad").services("sample.Sample\nsample.Library"),
            "must name one StoragePlugin, not [sample.Sample, sample.Library]"),
        arguments(
            new TestJar("bad").manifest("Plugin-Class", "sample.Absent"),
            "its Plugin-Class names sample.Absent, which is not in the plugin"),
        arguments(
            new TestJar("bad").withProperties().manifest("Plugin-Class", "sample.Library"),
            "its plugin.class names sample.Library, which is no org.pf4j.Plugin"),
        arguments(
            new TestJar("bad")
                .heading("public class Sample extends org.pf4j.Plugin")
                .manifest("Plugin-Class", "sample.Sample")
                .members(
                    "public void start() { throw new IllegalStateException(\"no licence\"); }"),
            "it threw java.lang.IllegalStateException: no licence"),
        arguments(
            new TestJar("bad").manifest("Davit-Module", "sample.Library"),
            "its Davit-Module names sample.Library, which is no com.google.inject.Module"),
        arguments(
            new TestJar("bad").manifest("Davit-Uses", "fabric8"),
            "names \"fabric8\", which is none of [guice, kubernetes, micrometer]"),
        arguments(
            new TestJar("bad")
                .members("@jakarta.inject.Inject io.fabric8.kubernetes.client.KubernetesClient c;"),
            "opt in to the host's with \"Davit-Uses: kubernetes\""),
        arguments(
            new TestJar("bad")
                .members(
                    "Sample() { throw ErrorKind.UNAVAILABLE.error(\"set ARRAY_URL\").withCause(new java.net.ConnectException()); }"),
            "set ARRAY_URL"),
        arguments(
            new TestJar("bad")
                .members(
                    "Sample() { throw new IllegalStateException(\"no array\", new java.net.ConnectException()); }"),
            "it threw java.lang.IllegalStateException: no array, caused by java.net.ConnectException"),
        arguments(
            new TestJar("bad")
                .members("@jakarta.inject.Inject java.util.Optional<java.time.Clock> c;"),
            "type java.util.Optional<java.time.Clock>"),
        arguments(new TestJar("bad").version("one"), "Plugin-Version"),
        arguments(
            new TestJar("liar").manifest("Plugin-Id", "bad"), "its class says its id is liar"),
        arguments(new TestJar("bad").alias("good.davit.io"), "claims the name good.davit.io"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("brokenJars")
  void aBrokenJarIsListedWithItsReasonAndStopsNoOther(TestJar broken, String reason)
      throws IOException {
    drop("a.jar", broken);
    drop("b.jar", new TestJar("good"));
    davit = builder().build();

    assertThat(failures()).singleElement().asString().contains(reason);
    assertThat(ask("good")).isEqualTo("1.0.0");
    assertFails(ErrorKind.UNAVAILABLE, () -> ask("bad.davit.io"))
        .hasMessageContainingAll("a.jar", reason);
  }

  @Test
  void filesThatAreNoJarsAreReported() throws IOException {
    Files.writeString(folder.resolve("text.jar"), "not a jar");
    Files.createSymbolicLink(folder.resolve("dangling.jar"), folder.resolve("nowhere"));
    Files.writeString(folder.resolve("notes.txt"), "ignored");
    davit = builder().build();

    assertThat(davit.plugins())
        .extracting(PluginStatus::id)
        .containsExactly("dangling.jar", "local", "text.jar");
    assertThat(failures()).hasSize(2).allMatch(reason -> reason.contains("not a whole jar"));
  }

  @Test
  void aProcessThatStartsDuringAnOverwriteLoadsNoMixture() throws IOException {
    Files.write(drop("a.jar", new TestJar("mixed")), new TestJar("mixed").damagedBytes());
    davit = builder().build();

    assertFails(ErrorKind.UNAVAILABLE, () -> ask("mixed")).hasMessageContaining("not a whole jar");
  }

  @Test
  void aJarThatBundlesTheApiWorks() throws IOException {
    drop(
        "a.jar",
        new TestJar("fat")
            .bundling(
                StoragePlugin.class,
                Provisioner.class,
                org.pf4j.ExtensionPoint.class,
                Logger.class));
    davit = builder().build();

    assertThat(ask("fat")).isEqualTo("1.0.0");
  }

  @Test
  void aJarIsNotLoadedUntilItIsNeeded() throws IOException {
    drop("a.jar", new TestJar("good"));
    davit = builder().build();

    davit.validate("local.davit.io", Map.of());

    assertThat(changes).singleElement().asString().startsWith("local ");
  }

  @Test
  void clashingLibrariesWorkSideBySide() throws IOException {
    drop(
        "a.jar",
        new TestJar("one")
            .library("static int version() { return 1; }")
            .answer("Library.version()"));
    drop(
        "b.jar",
        new TestJar("two")
            .library("static String version() { return \"two\"; }")
            .answer("Library.version()"));
    davit = builder().build();

    assertThat(List.of(ask("one"), ask("two"))).containsExactly("1", "two");
  }

  @Test
  void aPluginSeesOnlyTheApiAndWhatTheHostShares() throws IOException {
    drop(
        "a.jar",
        new TestJar("seer")
            .members(
                """
            String sees(String name) {
              ClassLoader loader = Thread.currentThread().getContextClassLoader();
              boolean resource = loader.getResource(name.replace('.', '/') + ".class") != null;
              try { loader.loadClass(name); return "class " + resource; } catch (ClassNotFoundException e) { return "none " + resource; }
            }
            """)
            .answer("sees(request.name())"));
    davit = GuiceModules.share(builder(), getClass().getClassLoader(), "org.assertj").build();

    assertThat(
            List.of(
                "sample.Sample",
                "org.slf4j.Logger",
                "java.sql.Date",
                "org.assertj.core.api.Assertions"))
        .allSatisfy(name -> assertThat(ask("seer", name)).isEqualTo("class true"));
    assertThat(List.of(ObjectMapper.class, com.google.inject.Guice.class, Davit.class, Test.class))
        .allSatisfy(type -> assertThat(ask("seer", type.getName())).isEqualTo("none false"));
  }

  @Test
  void aHostCanGivePluginsAnObjectOfItsOwn() throws IOException {
    drop(
        "a.jar",
        new TestJar("user")
            .members("@jakarta.inject.Inject com.fasterxml.jackson.databind.ObjectMapper json;")
            .answer("System.identityHashCode(json)"));
    ObjectMapper ours = new ObjectMapper();
    DavitBuilder builder =
        GuiceModules.share(builder(), getClass().getClassLoader(), "com.fasterxml.jackson");
    davit =
        GuiceModules.install(builder, binder -> binder.bind(ObjectMapper.class).toInstance(ours))
            .build();

    assertThat(ask("user")).isEqualTo(Integer.toString(System.identityHashCode(ours)));
  }

  @Test
  void aJarInsideTheHostsJarIsLoadedAndTwoRuntimesShareNothing(@TempDir Path other)
      throws IOException {
    Path outer = other.resolve("host.jar");
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(outer))) {
      jar.putNextEntry(new JarEntry("plugins/counter.jar"));
      jar.write(new TestJar("counter").members("static int calls;").answer("++calls").bytes());
    }
    DavitBuilder builder =
        builder().pluginJar(URI.create("jar:" + outer.toUri() + "!/plugins/counter.jar").toURL());
    davit = builder.build();
    assertThat(ask("counter")).isEqualTo("1");

    try (Davit second = builder.copy().home(other.resolve("home")).build()) {
      assertThat(second.provision(VolumeSpec.builder("a", "counter").build()).attribute("answer"))
          .contains("1");
      assertThat(second.installationId()).isNotEqualTo(davit.installationId());
    }

    assertThat(ask("counter")).isEqualTo("2");
  }

  @Test
  void ofTwoJarsWithOneIdTheNewestThatLoadsServes() throws IOException {
    drop("a.jar", new TestJar("twin").version("1.9.0"));
    drop("b.jar", new TestJar("twin").version("1.10.0"));
    drop("c.jar", new TestJar("twin").version("2.0.0").services(""));
    drop("d.jar", new TestJar("local").version("9.0.0"));
    davit = builder().build();

    assertThat(ask("twin")).isEqualTo("1.10.0");
    assertThat(failures())
        .hasSize(3)
        .anyMatch(reason -> reason.endsWith("b.jar has the same id"))
        .contains("a built-in plugin has the same id");
  }

  @Test
  void aContestedAliasIsServedByNeither() throws IOException {
    drop("a.jar", new TestJar("one").alias("example.com/disk"));
    drop("b.jar", new TestJar("two").alias("example.com/disk"));
    davit = builder().build();

    assertThat(ask("two")).isEqualTo("1.0.0");
    assertFails(ErrorKind.UNAVAILABLE, () -> ask("example.com/disk"))
        .hasMessageContaining("[one, two] all claim");
    assertThat(davit.diagnose()).anyMatch(problem -> problem.contains("[one, two] all claim"));
  }

  @Test
  void aPluginThatHangsWhileLoadingIsGivenUp() throws IOException {
    drop(
        "a.jar",
        new TestJar("hung").members("public Sample() throws Exception { Thread.sleep(600_000); }"));
    Settings settings = new Settings();
    settings.home = home;
    settings.pluginFolders.add(folder);
    settings.loadTimeout = Duration.ofSeconds(1);
    davit = DavitRuntime.start(settings);

    assertFails(ErrorKind.UNAVAILABLE, () -> ask("hung"))
        .hasMessageContaining("did not start within");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whatAnyoneMayWriteIsRefusedOnlyToRoot(boolean wholeFolder) throws IOException {
    Path jar = drop("a.jar", new TestJar("good"));
    Files.setPosixFilePermissions(
        wholeFolder ? folder : jar, PosixFilePermissions.fromString("rwxrwxrwx"));
    davit = builder().build();

    assertThat(failures())
        .hasSize(Machine.isRoot() ? 1 : 0)
        .allMatch(reason -> reason.contains("anyone may write"));
  }
}

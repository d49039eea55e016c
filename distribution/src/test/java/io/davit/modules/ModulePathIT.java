package io.davit.modules;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.StoragePlugin;
import io.davit.core.Davit;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hosts that are modules, each compiled and run as a process of its own on the built jars. */
class ModulePathIT {
  private static final Path LIB = Archive.FOLDER.resolve("lib");

  /** What Maven gives a project that depends on davit-core alone. */
  private static final String REQUIRED =
      "davit-(api|core)|pf4j|java-semver|jakarta.inject-api|caffeine|slf4j-api|jspecify|guice|guava"
          + "|failureaccess|aopalliance|httpcore5|jackson-(core|databind|annotations)";

  private static final String CATALOG = "sqlite-jdbc|snakeyaml-engine";

  @TempDir Path folder;

  private static String jars(String names) throws IOException {
    try (Stream<Path> all = Files.list(LIB)) {
      return all.filter(jar -> jar.getFileName().toString().matches("(" + names + ")-\\d.*"))
          .map(Path::toString)
          .collect(Collectors.joining(":"));
    }
  }

  private static void tool(String name, List<String> arguments) {
    assertThat(
            ToolProvider.findFirst(name)
                .orElseThrow()
                .run(System.out, System.err, arguments.toArray(String[]::new)))
        .isZero();
  }

  private Path compile(String name, Map<String, String> sources, String... options)
      throws IOException {
    Path classes = Files.createDirectory(folder.resolve(name));
    List<String> arguments = new ArrayList<>(List.of(options));
    arguments.addAll(List.of("-proc:none", "-d", classes.toString()));
    for (Map.Entry<String, String> source : sources.entrySet()) {
      Path file = folder.resolve(source.getKey() + ".java");
      arguments.add(Files.writeString(file, source.getValue()).toString());
    }
    tool("javac", arguments);
    return classes;
  }

  /** Runs statements that have a {@code builder}, and returns what they print. */
  private String host(String requires, String modules, String classPath, String statements)
      throws IOException {
    String main =
        """
        package host;
        import io.davit.api.*;
        import io.davit.core.*;
        import io.davit.core.claims.*;
        import java.nio.file.Path;
        public class Main {
          public static void main(String[] folders) throws Exception {
            DavitBuilder builder = Davit.builder().home(Path.of(folders[0])).plugins(Path.of(folders[1]));
            %s
          }
        }
        """;
    Path classes =
        compile(
            "host",
            Map.of(
                "module-info",
                "module host { requires io.davit.core; " + requires + " }",
                "Main",
                main.formatted(statements)),
            "-p",
            jars(modules));
    return Shell.run(
            System.getProperty("java.home") + "/bin/java",
            "--module-path=" + jars(modules) + ":" + classes,
            "--class-path=" + (classPath.isEmpty() ? folder.resolve("none") : jars(classPath)),
            "--module=host/host.Main",
            folder.resolve("home").toString(),
            folder.resolve("plugins").toString())
        .ok();
  }

  private void dropPluginWithAGuavaOfItsOwn() throws IOException {
    Path classes =
        compile(
            "plugin",
            Map.of(
                "Strings",
                "package com.google.common.base; public class Strings { public static String whose() { return \"own\"; } }",
                "Own",
                """
                package own;
                import io.davit.api.*;
                public class Own implements StoragePlugin {
                  @jakarta.inject.Inject Own(io.davit.api.host.Host host) {}
                  public PluginInfo info() {
                    return PluginInfo.builder("own").description(com.google.common.base.Strings.whose()
                        + sees("io.davit.core.Davit") + sees("com.google.inject.Guice") + sees("host.Main") + sees("java.sql.Date")).build();
                  }
                  String sees(String name) {
                    try { return " " + Class.forName(name).getName(); } catch (ClassNotFoundException e) { return ""; }
                  }
                }
                """),
            "-cp",
            jars("davit-api|pf4j|jakarta.inject-api"));
    Files.writeString(classes.resolve("plugin.properties"), "plugin.id=own\nplugin.version=1.0.0");
    Files.writeString(
        Files.createDirectories(classes.resolve("META-INF/services"))
            .resolve(StoragePlugin.class.getName()),
        "own.Own");
    Path jar = Files.createDirectory(folder.resolve("plugins")).resolve("own.jar");
    tool("jar", List.of("-cf", jar.toString(), "-C", classes.toString(), "."));
  }

  @Test
  void aHostThatRequiresOnlyDavitRunsAndItsPluginsStayIsolated() throws IOException {
    dropPluginWithAGuavaOfItsOwn();

    String output =
        host(
            "",
            REQUIRED,
            "",
            """
            try (Davit davit = builder.build()) {
              Volume volume = davit.provision(VolumeSpec.builder("data", "local").build());
              System.out.println(davit.exists(volume));
              davit.delete(volume);
              System.out.println(davit.plugin("own").info().description());
            }
            """);

    assertThat(output.lines()).containsExactly("true", "own java.sql.Date");
  }

  @Test
  void theShippedPluginsLoad() throws IOException {
    Files.createSymbolicLink(folder.resolve("plugins"), Archive.PLUGINS);

    String output =
        host(
            "",
            REQUIRED,
            "",
            "try (Davit davit = builder.build()) { davit.plugins().forEach(System.out::println); }");

    assertThat(output.lines()).hasSize(4).allMatch(line -> line.endsWith(" is loaded"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theCatalogsLibrariesMayBeOnEitherPath(boolean asModules) throws IOException {
    String output =
        host(
            asModules ? "requires org.xerial.sqlitejdbc; requires org.snakeyaml.engine;" : "",
            asModules ? REQUIRED + "|" + CATALOG : REQUIRED,
            asModules ? "" : CATALOG,
            """
            try (Claims claims = Claims.open(builder)) {
              claims.apply(Manifests.read(Path.of("%s")));
              System.out.println(claims.list().size());
            }
            """
                .formatted(Archive.ROOT.resolve("examples/quickstart.yaml")));

    assertThat(output).isEqualTo("1\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"api", "core"})
  void everyPublicPackageIsExportedAndNoOther(String name) {
    ModuleDescriptor module =
        ModuleFinder.of(LIB.resolve("davit-" + name + "-" + Davit.version() + ".jar"))
            .find("io.davit." + name)
            .orElseThrow()
            .descriptor();

    assertThat(module.exports())
        .filteredOn(export -> !export.isQualified())
        .map(ModuleDescriptor.Exports::source)
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(
            module.packages().stream().filter(path -> !path.contains(".internal")).toList());
  }
}

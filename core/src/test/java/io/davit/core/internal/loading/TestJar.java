package io.davit.core.internal.loading;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.Davit;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.TreeWalk;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import javax.tools.ToolProvider;

/**
 * Builds a real plugin jar, zip or folder. Its provision reports the value of an expression as the
 * attribute "answer".
 */
public final class TestJar {
  private static final Map<String, Map<String, byte[]>> COMPILED = new ConcurrentHashMap<>();

  static final String SERVICES = "META-INF/services/io.davit.api.StoragePlugin";

  private final String id;
  private final Map<String, String> manifest = new HashMap<>();
  private final Map<String, byte[]> entries = new TreeMap<>();
  private String answer = "getClass().getPackage().getImplementationVersion()";
  private String members = "";
  private String declaration = "";
  private String library = "";
  private String omitted = "";
  private String heading = "public class Sample";
  private boolean properties;

  public TestJar(String id) {
    this.id = id;
    manifest.put("Plugin-Id", id);
    manifest.put("Plugin-Requires", Davit.version());
    version("1.0.0").services("sample.Sample # the plugin\n");
  }

  public TestJar version(String version) {
    return manifest("Plugin-Version", version).manifest("Implementation-Version", version);
  }

  TestJar manifest(String name, String value) {
    manifest.put(name, value);
    return this;
  }

  TestJar services(String text) {
    entries.put(SERVICES, text.getBytes(UTF_8));
    return this;
  }

  TestJar answer(String expression) {
    answer = expression;
    return this;
  }

  public TestJar members(String code) {
    members = code;
    return this;
  }

  public TestJar alias(String... aliases) {
    declaration = ".aliases(\"" + String.join("\", \"", aliases) + "\")";
    return this;
  }

  /** Bundles a class Library with this body. */
  TestJar library(String body) {
    library = body;
    return this;
  }

  /** Describes it in plugin.properties, and not in its manifest. */
  TestJar withProperties() {
    properties = true;
    return this;
  }

  /**
   * Marks its class with @Extension, for PF4J's annotation processor, in place of a services file.
   */
  TestJar asExtension() {
    entries.remove(SERVICES);
    return heading("@org.pf4j.Extension public class Sample");
  }

  /** Replaces the words before "implements". */
  TestJar heading(String code) {
    heading = code;
    return this;
  }

  TestJar entry(String name, byte[] content) {
    entries.put(name, content);
    return this;
  }

  TestJar without(String entry) {
    omitted = entry;
    return this;
  }

  TestJar bundling(Class<?>... types) throws IOException {
    for (Class<?> type : types) {
      String name = type.getName().replace('.', '/') + ".class";
      try (InputStream in = type.getResourceAsStream("/" + name)) {
        entries.put(name, in.readAllBytes());
      }
    }
    return this;
  }

  /** Writes a jar, a zip or a folder, as the name says. */
  public Path writeTo(Path file) throws IOException {
    String name = PrivateFiles.name(file);
    if (name.contains(".")) {
      return write(file, name.endsWith(".jar") ? bytes() : zip(layout()));
    }
    for (Map.Entry<String, byte[]> entry : layout().entrySet()) {
      Path target = file.resolve(entry.getKey());
      PrivateFiles.createDirectories(target.getParent());
      write(target, entry.getValue());
    }
    return file;
  }

  static Path write(Path file, byte[] content) throws IOException {
    Files.write(file, content);
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
  }

  byte[] bytes() throws IOException {
    return zip(content());
  }

  /** Returns the files of a zip or folder, with the class Library in a jar below lib/. */
  Map<String, byte[]> layout() throws IOException {
    Map<String, byte[]> files = new TreeMap<>();
    Map<String, byte[]> bundled = new TreeMap<>();
    content()
        .forEach(
            (name, bytes) -> {
              if (name.startsWith("sample/Library")) {
                bundled.put(name, bytes);
              } else {
                files.put(name.equals("plugin.properties") ? name : "classes/" + name, bytes);
              }
            });
    files.put("lib/library.jar", zip(bundled));
    return files;
  }

  /** Like many build tools, it writes no directory entries. */
  static byte[] zip(Map<String, byte[]> files) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JarOutputStream jar = new JarOutputStream(bytes)) {
      for (Map.Entry<String, byte[]> entry : files.entrySet()) {
        jar.putNextEntry(new JarEntry(entry.getKey()));
        jar.write(entry.getValue());
      }
    }
    return bytes.toByteArray();
  }

  private Map<String, byte[]> content() throws IOException {
    Map<String, byte[]> all = new TreeMap<>(entries);
    all.putAll(COMPILED.computeIfAbsent(source(), TestJar::compile));
    if (properties) {
      StringBuilder text = new StringBuilder();
      manifest.forEach(
          (name, value) ->
              text.append(name.toLowerCase(Locale.ROOT).replace('-', '.') + "=" + value + "\n"));
      all.put("plugin.properties", text.toString().getBytes(UTF_8));
    } else {
      Manifest head = new Manifest();
      head.getMainAttributes().putValue("Manifest-Version", "1.0");
      manifest.forEach(head.getMainAttributes()::putValue);
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      head.write(bytes);
      all.put("META-INF/MANIFEST.MF", bytes.toByteArray());
    }
    all.remove(omitted);
    return all;
  }

  /** Returns a jar that looks whole and would load, but holds an entry that fails its checksum. */
  byte[] damagedBytes() throws IOException {
    byte[] bytes = bytes();
    String entry = "sample/Library.class";
    bytes[new String(bytes, ISO_8859_1).indexOf(entry) + entry.length() + 20] ^= 1;
    return bytes;
  }

  static void remove(Path tree) throws IOException {
    TreeWalk.walk(tree, (entry, attributes) -> Files.delete(entry));
  }

  private String source() {
    return """
        package sample;
        import io.davit.api.*;
        class Library { %s }
        %s implements StoragePlugin, Provisioner {
          %s
          public PluginInfo info() { return PluginInfo.builder("%s")%s.build(); }
          Object answer(ProvisionRequest request) throws Exception { return %s; }
          public ProvisionResult provision(ProvisionRequest request) {
            try {
              return ProvisionResult.builder("v1:a", request.sizeBytes()).attribute("answer", "" + answer(request)).build();
            } catch (StorageException e) {
              throw e;
            } catch (Exception e) {
              throw new IllegalStateException(e);
            }
          }
          public void abandon(ProvisionRequest request) {}
          public void delete(VolumeRequest request) {}
        }
        """
        .formatted(library, heading, members, id, declaration, answer);
  }

  private static Map<String, byte[]> compile(String source) {
    try {
      Path folder = Files.createTempDirectory("plugin");
      Path file = Files.writeString(folder.resolve("Sample.java"), source);
      String processing =
          source.contains("@org.pf4j.Extension")
              ? "-processor org.pf4j.processor.ExtensionAnnotationProcessor"
              : "-proc:none";
      List<String> arguments = new ArrayList<>(List.of(processing.split(" ")));
      arguments.addAll(List.of("--release", "17", "-d", folder.toString(), file.toString()));
      assertThat(
              ToolProvider.getSystemJavaCompiler()
                  .run(null, null, null, arguments.toArray(String[]::new)))
          .isZero();
      Files.delete(file);
      Map<String, byte[]> classes = new HashMap<>();
      for (Path made : PackageFiles.tree(folder)) {
        if (Files.isRegularFile(made)) {
          classes.put(folder.relativize(made).toString(), Files.readAllBytes(made));
        }
      }
      remove(folder);
      return classes;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

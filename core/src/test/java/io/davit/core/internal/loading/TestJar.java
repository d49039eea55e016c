package io.davit.core.internal.loading;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.Davit;
import io.davit.core.internal.support.PrivateFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import javax.tools.ToolProvider;

/**
 * Builds a real plugin jar. Its provision reports the value of an expression as the attribute
 * "answer".
 */
public final class TestJar {
  private static final Map<String, Map<String, byte[]>> COMPILED = new ConcurrentHashMap<>();

  private final String id;
  private final Map<String, String> manifest = new HashMap<>();
  private final Map<String, byte[]> entries = new TreeMap<>();
  private String answer = "getClass().getPackage().getImplementationVersion()";
  private String members = "";
  private String declaration = "";
  private String library = "";
  private String omitted = "";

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
    entries.put("META-INF/services/io.davit.api.StoragePlugin", text.getBytes(UTF_8));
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

  public Path writeTo(Path file) throws IOException {
    Files.write(file, bytes());
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
  }

  /** Like many build tools, it writes no directory entries. */
  byte[] bytes() throws IOException {
    Manifest head = new Manifest();
    head.getMainAttributes().putValue("Manifest-Version", "1.0");
    manifest.forEach(head.getMainAttributes()::putValue);
    Map<String, byte[]> all = new TreeMap<>(entries);
    all.putAll(COMPILED.computeIfAbsent(source(), TestJar::compile));
    all.remove(omitted);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JarOutputStream jar = new JarOutputStream(bytes, head)) {
      for (Map.Entry<String, byte[]> entry : all.entrySet()) {
        jar.putNextEntry(new JarEntry(entry.getKey()));
        jar.write(entry.getValue());
      }
    }
    return bytes.toByteArray();
  }

  /** Returns a jar that looks whole and would load, but holds an entry that fails its checksum. */
  byte[] damagedBytes() throws IOException {
    byte[] bytes = bytes();
    String entry = "sample/Library.class";
    bytes[new String(bytes, ISO_8859_1).indexOf(entry) + entry.length() + 20] ^= 1;
    return bytes;
  }

  private String source() {
    return """
        package sample;
        import io.davit.api.*;
        class Library { %s }
        public class Sample implements StoragePlugin, Provisioner {
          %s
          public PluginInfo info() { return PluginInfo.builder("%s")%s.build(); }
          Object answer(ProvisionRequest request) throws Exception { return %s; }
          public ProvisionResult provision(ProvisionRequest request) {
            try {
              return ProvisionResult.builder("v1:a", request.sizeBytes()).attribute("answer", "" + answer(request)).build();
            } catch (Exception e) {
              throw new IllegalStateException(e);
            }
          }
          public void abandon(ProvisionRequest request) {}
          public void delete(VolumeRequest request) {}
        }
        """
        .formatted(library, members, id, declaration, answer);
  }

  private static Map<String, byte[]> compile(String source) {
    try {
      Path folder = Files.createTempDirectory("plugin");
      Path file = Files.writeString(folder.resolve("Sample.java"), source);
      assertThat(
              ToolProvider.getSystemJavaCompiler()
                  .run(null, null, null, "-proc:none", "--release", "17", file.toString()))
          .isZero();
      Files.delete(file);
      Map<String, byte[]> classes = new HashMap<>();
      for (Path compiled : PrivateFiles.list(folder)) {
        classes.put("sample/" + compiled.getFileName(), Files.readAllBytes(compiled));
        Files.delete(compiled);
      }
      Files.delete(folder);
      return classes;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

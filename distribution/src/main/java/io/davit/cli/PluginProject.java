package io.davit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.core.Davit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import javax.lang.model.SourceVersion;

/**
 * The Maven project of a new plugin: the archive's {@code sdk/template} with the plugin's names in
 * place of "sample", and a copy of {@code sdk/repository}, so that it builds wherever it is moved.
 */
final class PluginProject {
  private static final Pattern PLACEHOLDER =
      Pattern.compile("(example[./])sample|sample|Sample|DAVIT_VERSION|SDK_VERSION");
  private static final Pattern POM_VERSION =
      Pattern.compile("(?<head><artifactId>davit-parent</artifactId>\\s*<version>)[^<]+");

  private final Path sdk;
  private final String id;

  PluginProject(Path sdk, String id) {
    try {
      PluginInfo.builder(id);
    } catch (IllegalArgumentException e) {
      throw ErrorKind.INVALID.error("%s", e.getMessage());
    }
    if (!Files.isDirectory(sdk.resolve("template"))) {
      throw ErrorKind.UNSUPPORTED.error(
          "there is no template in %s: use the archive or a checkout, since the image has none",
          sdk);
    }
    this.sdk = sdk;
    this.id = id;
  }

  /** Refuses a place where writing the project could touch what is there. */
  static void requireEmpty(Path folder) {
    if (!Files.exists(folder, NOFOLLOW_LINKS)) {
      return;
    }
    if (!Files.isDirectory(folder)) {
      throw ErrorKind.INVALID.error("%s is not a folder: name a new or empty one", folder);
    }
    try (Stream<Path> entries = Files.list(folder)) {
      if (entries.findAny().isPresent()) {
        throw ErrorKind.INVALID.error("%s is not empty: name a new or empty folder", folder);
      }
    } catch (IOException e) {
      throw ErrorKind.INVALID.error("cannot read %s: %s", folder, e);
    }
  }

  void writeTo(Path folder) {
    try {
      for (Map.Entry<String, byte[]> entry : contents().entrySet()) {
        Path file = folder.resolve(entry.getKey()).toAbsolutePath();
        Files.createDirectories(requireNonNull(file.getParent()));
        Files.write(file, entry.getValue(), CREATE_NEW);
      }
    } catch (IOException e) {
      throw ErrorKind.FAILED.error("cannot write the project to %s: %s", folder, e).withCause(e);
    }
  }

  private Map<String, byte[]> contents() throws IOException {
    Map<String, byte[]> repository = read(sdk.resolve("repository"));
    String version = versionOf(repository);
    Map<String, byte[]> contents = new TreeMap<>();
    read(sdk.resolve("template"))
        .forEach(
            (name, bytes) ->
                contents.put(fill(name, version), edit(bytes, text -> fill(text, version))));
    repository.forEach(
        (name, bytes) ->
            contents.put(
                "repository/" + name.replace(Davit.version(), version),
                name.endsWith(".pom")
                    ? edit(bytes, pom -> POM_VERSION.matcher(pom).replaceFirst("${head}" + version))
                    : bytes));
    return contents;
  }

  /**
   * Returns a version that only this build has. Maven prefers what it has cached or installed under
   * a version, and builds of a checkout all have the same one.
   */
  private static String versionOf(Map<String, byte[]> repository) {
    CRC32 checksum = new CRC32();
    repository.values().forEach(checksum::update);
    return "%s-%08x".formatted(Davit.version(), checksum.getValue());
  }

  private String fill(String text, String sdkVersion) {
    return PLACEHOLDER
        .matcher(text)
        .replaceAll(
            match ->
                switch (match.group()) {
                  case "sample" -> id;
                  case "Sample" -> classPrefix(id);
                  case "DAVIT_VERSION" -> Davit.version();
                  case "SDK_VERSION" -> sdkVersion;
                  default -> match.group(1) + packageName(id);
                });
  }

  private static byte[] edit(byte[] text, UnaryOperator<String> change) {
    return change.apply(new String(text, UTF_8)).getBytes(UTF_8);
  }

  private static Map<String, byte[]> read(Path folder) throws IOException {
    Map<String, byte[]> files = new TreeMap<>();
    try (Stream<Path> tree = Files.walk(folder)) {
      for (Path file : tree.filter(Files::isRegularFile).toList()) {
        files.put(folder.relativize(file).toString(), Files.readAllBytes(file));
      }
    }
    return files;
  }

  private static String packageName(String id) {
    String name = id.replace("-", "");
    return SourceVersion.isName(name) ? name : name + "_";
  }

  private static String classPrefix(String id) {
    String prefix =
        Arrays.stream(id.split("-+"))
            .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
            .collect(Collectors.joining());
    // StoragePlugin is the interface that the class implements.
    return prefix.equals("Storage") ? "MyStorage" : prefix;
  }
}

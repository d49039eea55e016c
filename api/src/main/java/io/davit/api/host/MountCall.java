package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** What to mount where. Each {@code with} method returns a changed copy. */
public final class MountCall {
  /** Only a quoted value, such as an SELinux context, may hold a comma. */
  private static final Pattern ONE_OPTION =
      Pattern.compile("[^,\"\\p{Cntrl}]+(\"[^\"\\p{Cntrl}]*\")?");

  private final String type;
  private final String source;
  private final Path target;
  private final List<String> options;
  private final Map<String, Secret> environment;

  private MountCall(
      String type,
      String source,
      Path target,
      List<String> options,
      Map<String, Secret> environment) {
    this.type = type;
    this.source = source;
    this.target = target;
    this.options = List.copyOf(options);
    this.environment = Map.copyOf(environment);
  }

  /** Takes a file system type, such as {@code nfs}, or {@code none} for a bind. */
  public static MountCall of(String type, String source, Path target) {
    if (!type.matches("[a-z0-9][-_.a-z0-9]*")) {
      throw ErrorKind.INVALID.error("\"%s\" is not a file system type", type);
    }
    if (source.isEmpty() || source.startsWith("-")) {
      throw ErrorKind.INVALID.error("\"%s\" cannot be the source of a mount", source);
    }
    return new MountCall(type, source, target.toAbsolutePath(), List.of(), Map.of());
  }

  /** Appends options. An entry that would count as two is refused. */
  public MountCall withOptions(List<String> more) {
    List<String> all = new ArrayList<>(options);
    for (String option : more) {
      if (!ONE_OPTION.matcher(option).matches()) {
        throw ErrorKind.INVALID.error(
            "mount option \"%s\" is empty or holds a comma, a quote or a control character",
            option.split("=", 2)[0]);
      }
      all.add(option);
    }
    return new MountCall(type, source, target, all, environment);
  }

  public MountCall withOptions(String... more) {
    return withOptions(List.of(more));
  }

  /** Appends each option whose name is not there yet. */
  public MountCall withDefaultOptions(String... defaults) {
    return withOptions(
        Arrays.stream(defaults).filter(option -> !hasOption(option.split("=", 2)[0])).toList());
  }

  /** Hands a secret to the mount helper outside its arguments. */
  public MountCall withEnvironment(String name, Secret value) {
    Map<String, Secret> changed = new HashMap<>(environment);
    changed.put(name, value);
    return new MountCall(type, source, target, options, changed);
  }

  /** Returns whether an option of this name is there, with or without a value. */
  public boolean hasOption(String name) {
    return options.stream().anyMatch(option -> option.split("=", 2)[0].equals(name));
  }

  public String type() {
    return type;
  }

  public String source() {
    return source;
  }

  public Path target() {
    return target;
  }

  public List<String> options() {
    return options;
  }

  public Map<String, Secret> environment() {
    return environment;
  }
}

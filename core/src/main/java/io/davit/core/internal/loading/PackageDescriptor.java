package io.davit.core.internal.loading;

import static io.davit.core.internal.loading.LoadFailures.refused;

import io.davit.core.internal.host.HostLibrary;
import io.davit.core.internal.support.Version;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.pf4j.DefaultPluginDescriptor;
import org.pf4j.DefaultVersionManager;
import org.pf4j.Plugin;
import org.pf4j.PluginDependency;
import org.pf4j.VersionManager;

/** What a manifest or {@code plugin.properties} says: PF4J's entries, and Davit's two. */
final class PackageDescriptor extends DefaultPluginDescriptor {
  static final String MODULE = "Davit-Module";
  static final String USES = "Davit-Uses";
  private static final VersionManager VERSIONS = new DefaultVersionManager();

  /** The file that holds the entries. */
  enum Format {
    MANIFEST,
    PROPERTIES;

    /** Spells an entry for this file: {@code Plugin-Id} or {@code plugin.id}. */
    String key(String entry) {
      return this == MANIFEST ? entry : entry.toLowerCase(Locale.ROOT).replace('-', '.');
    }
  }

  private final Format format;
  private final String module;
  private final String uses;

  /** {@code entries} gives the value of a manifest's entry, or "" if it has none. */
  PackageDescriptor(Format format, UnaryOperator<String> entries) {
    super(
        entries.apply("Plugin-Id"),
        entries.apply("Plugin-Description"),
        orElse(entries.apply("Plugin-Class"), Plugin.class.getName()),
        entries.apply("Plugin-Version"),
        orElse(entries.apply("Plugin-Requires"), "*"),
        entries.apply("Plugin-Provider"),
        entries.apply("Plugin-License"));
    setDependencies(entries.apply("Plugin-Dependencies"));
    this.format = format;
    module = entries.apply(MODULE);
    uses = entries.apply(USES);
  }

  /** Orders versions; one that is malformed counts as the oldest. */
  static int compareVersions(String first, String second) {
    return VERSIONS.compareVersions(
        isVersion(first) ? first : "0.0.0", isVersion(second) ? second : "0.0.0");
  }

  /** Names an entry as this plugin's author would write it. */
  String key(String entry) {
    return format.key(entry);
  }

  Optional<String> module() {
    return module.isEmpty() ? Optional.empty() : Optional.of(module);
  }

  /** Says where a binding that is missing belongs. */
  String moduleAdvice() {
    return module()
        .map(name -> "Bind it in " + name + ".")
        .orElse(
            "If a Guice module binds it, name that as %s in %s."
                .formatted(
                    key(MODULE),
                    format == Format.MANIFEST ? "the manifest" : DescriptorFinder.PROPERTIES));
  }

  /** Returns the host's libraries that it opts in to. A module needs the host's Guice. */
  Set<HostLibrary> libraries() {
    Set<HostLibrary> libraries = EnumSet.noneOf(HostLibrary.class);
    module().ifPresent(unused -> libraries.add(HostLibrary.GUICE));
    for (String name : uses.split("[,\\s]+")) {
      if (!name.isEmpty()) {
        libraries.add(library(name));
      }
    }
    return libraries;
  }

  /** Refuses a plugin that this Davit cannot run. */
  void check() {
    if (!isVersion(getVersion())) {
      throw refused(
          "its %s, \"%s\", must have three numbers, as in 1.0.0 or 1.0.0-SNAPSHOT",
          key("Plugin-Version"), getVersion());
    }
    if (!acceptsThisDavit()) {
      throw refused("it requires Davit %s, and this is %s", getRequires(), Version.CURRENT);
    }
    List<String> needed =
        getDependencies().stream()
            .filter(dependency -> !dependency.isOptional())
            .map(PluginDependency::getPluginId)
            .toList();
    if (!needed.isEmpty()) {
      throw refused(
          "it depends on the plugins %s, but a plugin must bundle all that it needs", needed);
    }
  }

  boolean acceptsThisDavit() {
    return accepts(Version.CURRENT);
  }

  /** Returns whether it may have been built for release 0.1.0, which needed both of these. */
  boolean suitsFirstRelease() {
    return format == Format.MANIFEST && !getRequires().equals("*") && accepts("0.1.0");
  }

  private boolean accepts(String davit) {
    String requires = getRequires();
    try {
      return VERSIONS.checkVersionConstraint(
          davit, isVersion(requires) ? ">=" + requires : requires);
    } catch (RuntimeException e) {
      throw refused(
          "its %s, \"%s\", is not a version or a range", key("Plugin-Requires"), requires);
    }
  }

  private HostLibrary library(String name) {
    return Arrays.stream(HostLibrary.values())
        .filter(library -> library.toString().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(
            () ->
                refused(
                    "its %s names \"%s\", which is none of %s",
                    key(USES), name, List.of(HostLibrary.values())));
  }

  private static boolean isVersion(String text) {
    try {
      return VERSIONS.compareVersions(text, text) == 0;
    } catch (RuntimeException e) {
      return false;
    }
  }

  private static String orElse(String value, String fallback) {
    return value.isEmpty() ? fallback : value;
  }
}

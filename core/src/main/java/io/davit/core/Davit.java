package io.davit.core;

import io.davit.core.internal.support.Version;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A runtime: the loaded plugins, and the services that they are given. It keeps no static state and
 * starts no server.
 *
 * <pre>{@code
 * try (Davit davit = Davit.builder().home(home).plugins(folder).build()) {
 *   Volume volume = davit.provision(VolumeSpec.builder("data", "local").size("1Gi").build());
 *   davit.mount(volume, Path.of("data"));
 * }
 * }</pre>
 */
public interface Davit extends Volumes, AutoCloseable {
  static DavitBuilder builder() {
    return new DavitBuilder();
  }

  /** Returns Davit's version, which a plugin's {@code Plugin-Requires} is held against. */
  static String version() {
    return Version.CURRENT;
  }

  /** Loads every plugin, and returns the working and the failed ones by id. */
  List<PluginStatus> plugins();

  /**
   * Returns the plugins that are broken or slow to load, but not one whose id another version
   * serves. A plugin's aliases are unknown until it has loaded, so while there is any, a name that
   * no plugin has may be theirs.
   */
  default List<PluginStatus> failedPlugins() {
    List<PluginStatus> all = plugins();
    List<String> served =
        all.stream()
            .filter(plugin -> plugin.state() == PluginStatus.State.LOADED)
            .map(PluginStatus::id)
            .toList();
    return all.stream()
        .filter(plugin -> plugin.state() == PluginStatus.State.FAILED)
        .filter(plugin -> !served.contains(plugin.id()))
        .toList();
  }

  /** Returns the working plugin with this id, driver name or alias. */
  Optional<PluginStatus> findPlugin(String name);

  /** Like {@link #findPlugin}, but fails with the reason why there is none. */
  PluginStatus plugin(String name);

  /** Takes in new, changed and removed jars now, rather than at the watcher's next look. */
  void reloadPlugins();

  /** Returns missing programs and privileges, broken plugins and mounts: a sentence each. */
  List<String> diagnose();

  /** Like {@link #diagnose}, with the kind and the subject of each problem. */
  default List<Problem> problems() {
    return diagnose().stream().map(text -> Problem.of(Problem.Kind.OTHER, "", text)).toList();
  }

  Path home();

  String nodeName();

  /** Returns the 12 hex digits that mark what this installation makes on back ends. */
  String installationId();

  /** Ends calls in flight, completes their futures, and stops every thread. Mounts stay up. */
  @Override
  void close();
}

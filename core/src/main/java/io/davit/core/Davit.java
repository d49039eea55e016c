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

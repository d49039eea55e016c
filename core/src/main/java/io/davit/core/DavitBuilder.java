package io.davit.core;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.StoragePlugin;
import io.davit.api.host.Commands;
import io.davit.api.host.Http;
import io.davit.api.host.Mounts;
import io.davit.core.internal.DavitRuntime;
import io.davit.core.internal.host.AddressGuard;
import io.davit.core.internal.host.HostLibrary;
import io.davit.core.internal.host.Settings;
import io.davit.core.internal.support.ModulePath;
import java.net.URL;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Builds a {@link Davit}. Every setting has a default. */
public final class DavitBuilder {
  static {
    ModulePath.readClassPath();
  }

  private final Settings settings;

  DavitBuilder() {
    this(new Settings());
  }

  private DavitBuilder(Settings settings) {
    this.settings = settings;
  }

  /** Returns an independent builder with the same settings. */
  public DavitBuilder copy() {
    return new DavitBuilder(settings.copy());
  }

  /**
   * Sets where records, locks and local volumes live. The default is {@code /var/lib/davit} for
   * root, and otherwise {@code davit} under {@code XDG_STATE_HOME}.
   */
  public DavitBuilder home(Path directory) {
    settings.home = directory.toAbsolutePath().normalize();
    return this;
  }

  /** Returns the home that the runtime will have. */
  public Path home() {
    return settings.home();
  }

  /** Adds a folder of plugins: jars, zips or folders. Each is loaded when it is first needed. */
  public DavitBuilder plugins(Path folder) {
    settings.pluginFolders.add(folder.toAbsolutePath().normalize());
    return this;
  }

  /** Adds a plugin's jar or zip that the host carries as a resource, isolated like any other. */
  public DavitBuilder pluginJar(URL jar) {
    settings.pluginJars.add(jar);
    return this;
  }

  /** Adds a plugin from the host's own class path, with no isolation. */
  public DavitBuilder plugin(Class<? extends StoragePlugin> type) {
    settings.pluginClasses.add(type);
    return this;
  }

  /** Sets whether the built-in {@code local} plugin is offered; by default it is. */
  public DavitBuilder localPlugin(boolean offered) {
    settings.localPlugin = offered;
    return this;
  }

  /** Looks at the plugin folders this often, and takes in new, changed and removed jars. */
  public DavitBuilder watchPlugins(Duration interval) {
    settings.watchInterval = positive(interval);
    return this;
  }

  /** Replaces the default, the machine's host name. */
  public DavitBuilder nodeName(String name) {
    settings.nodeName = NodeId.of(name).name();
    return this;
  }

  /** Derives the installation's id from this text, not from a random one kept in the home. */
  public DavitBuilder installation(String identity) {
    settings.installationId = Names.digest(identity, 12);
    return this;
  }

  /** Sets the namespace for Davit's own Secrets; the default is {@code davit-system}. */
  public DavitBuilder namespace(String name) {
    settings.namespace = ObjectRef.of(name, "any").namespace();
    return this;
  }

  /** Sets where Secrets and address lists are read and published; the default is the home. */
  public DavitBuilder store(ObjectStore store) {
    settings.store = store;
    return this;
  }

  /** Adds a source of Secrets that is asked before the store. */
  public DavitBuilder secrets(SecretSource source) {
    settings.secretSources.add(source);
    return this;
  }

  /**
   * Adds a range, such as {@code 127.0.0.0/8}, that addresses from classes and volumes may not
   * reach over HTTP or SSH. The link-local ones are always barred.
   */
  public DavitBuilder barRange(String range) {
    AddressGuard.check(range);
    settings.barredRanges =
        Stream.concat(settings.barredRanges.stream(), Stream.of(range)).toList();
    return this;
  }

  /**
   * Lets classes and volumes name a directory of this machine, as in {@code local}'s {@code path},
   * only below these absolute paths. An empty list allows none; by default all are allowed.
   */
  public DavitBuilder localRoots(List<Path> roots) {
    for (Path root : roots) {
      if (!root.isAbsolute()) {
        throw ErrorKind.INVALID.error("the local root \"%s\" is not an absolute path", root);
      }
    }
    settings.localRoots = Optional.of(roots.stream().map(Path::normalize).toList());
    return this;
  }

  /** Sets the deadline of each call; the default is five minutes. */
  public DavitBuilder timeout(Duration limit) {
    settings.timeout = positive(limit);
    return this;
  }

  /**
   * Lets at most this many calls run in each plugin at once; by default there is no limit. Others
   * wait their turn, and fail with {@link io.davit.api.ErrorKind#BUSY} if it has not come by their
   * deadline. A call that overruns its deadline counts until it really ends. Validation, {@link
   * Node#usage} and calls made from inside another call do not count.
   */
  public DavitBuilder maxCallsPerPlugin(int limit) {
    if (limit < 1) {
      throw new IllegalArgumentException("the limit on calls must be at least 1: " + limit);
    }
    settings.maxCallsPerPlugin = OptionalInt.of(limit);
    return this;
  }

  /** Says whether this process may mount; by default that is read from its capabilities. */
  public DavitBuilder privileged(boolean mayMount) {
    settings.privileged = mayMount;
    return this;
  }

  /** Sets the clock that plugins and caches are given. */
  public DavitBuilder clock(Clock clock) {
    settings.clock = clock;
    return this;
  }

  public DavitBuilder listener(DavitListener listener) {
    settings.listeners.add(listener);
    return this;
  }

  /**
   * Wraps or replaces {@link Commands}, {@link Mounts} or {@link Http}, for plugins and for the
   * runtime itself. Later wrappers go around earlier ones.
   */
  public <T> DavitBuilder decorate(Class<T> service, UnaryOperator<T> wrapper) {
    settings.decorate(service, wrapper);
    return this;
  }

  /**
   * Offers the host's fabric8 {@code KubernetesClient} or Micrometer {@code MeterRegistry} to the
   * plugins that ask for it. The runtime never closes it.
   *
   * @throws IllegalArgumentException for any other type; {@link GuiceModules} gives plugins those
   */
  public <T> DavitBuilder offer(Class<T> type, T instance) {
    settings.offers.put(HostLibrary.of(type), new HostLibrary.Offer(type, type.cast(instance)));
    return this;
  }

  /** Starts the runtime, creating its home if need be. */
  public Davit build() {
    return DavitRuntime.start(settings.copy());
  }

  Settings settings() {
    return settings;
  }

  private static Duration positive(Duration duration) {
    if (duration.isNegative() || duration.isZero()) {
      throw new IllegalArgumentException("a duration must be more than zero: " + duration);
    }
    return duration;
  }
}

package io.davit.core.internal.host;

import com.google.inject.Module;
import io.davit.api.StoragePlugin;
import io.davit.api.host.Commands;
import io.davit.api.host.Http;
import io.davit.api.host.Mounts;
import io.davit.core.DavitListener;
import io.davit.core.ObjectStore;
import io.davit.core.SecretSource;
import io.davit.core.internal.support.Machine;
import java.net.URL;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What a builder has collected. A runtime takes a copy and never changes it. */
public final class Settings {
  private static final Set<Class<?>> DECORATABLE = Set.of(Commands.class, Mounts.class, Http.class);

  public @Nullable Path home;
  public final List<Path> pluginFolders = new ArrayList<>();
  public final List<URL> pluginJars = new ArrayList<>();
  public final List<Class<? extends StoragePlugin>> pluginClasses = new ArrayList<>();
  public boolean localPlugin = true;
  public Optional<List<Path>> localRoots = Optional.empty();
  public @Nullable Duration watchInterval;
  public @Nullable String nodeName;
  public @Nullable String installationId;
  public String namespace = "davit-system";
  public @Nullable ObjectStore store;
  public final List<SecretSource> secretSources = new ArrayList<>();
  public List<String> barredRanges = List.of("169.254.0.0/16", "fe80::/10");
  public Duration timeout = Duration.ofMinutes(5);
  public OptionalInt maxCallsPerPlugin = OptionalInt.empty();
  public Duration loadTimeout = Duration.ofMinutes(2);
  public @Nullable Boolean privileged;
  public Clock clock = Clock.systemUTC();
  public final List<DavitListener> listeners = new ArrayList<>();
  public final List<Module> modules = new ArrayList<>();
  public final Map<String, ClassLoader> sharedPackages = new LinkedHashMap<>();
  public final Map<HostLibrary, HostLibrary.Offer> offers = new EnumMap<>(HostLibrary.class);
  private final List<UnaryOperator<Object>> decorators = new ArrayList<>();

  public Path home() {
    if (home != null) {
      return home;
    }
    if (Machine.isRoot()) {
      return Path.of("/var/lib/davit");
    }
    String state = System.getenv().getOrDefault("XDG_STATE_HOME", "");
    String user = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
    return state.startsWith("/") ? Path.of(state, "davit") : Path.of(user, ".local/state/davit");
  }

  public <T> void decorate(Class<T> service, UnaryOperator<T> wrapper) {
    if (!DECORATABLE.contains(service)) {
      throw new IllegalArgumentException("only Commands, Mounts and Http can be decorated");
    }
    decorators.add(any -> service.isInstance(any) ? wrapper.apply(service.cast(any)) : any);
  }

  public <T> T decorated(Class<T> service, T plain) {
    Object wrapped = plain;
    for (UnaryOperator<Object> decorator : decorators) {
      wrapped = decorator.apply(wrapped);
    }
    return service.cast(wrapped);
  }

  public Settings copy() {
    Settings copy = new Settings();
    copy.home = home;
    copy.pluginFolders.addAll(pluginFolders);
    copy.pluginJars.addAll(pluginJars);
    copy.pluginClasses.addAll(pluginClasses);
    copy.localPlugin = localPlugin;
    copy.localRoots = localRoots;
    copy.watchInterval = watchInterval;
    copy.nodeName = nodeName;
    copy.installationId = installationId;
    copy.namespace = namespace;
    copy.store = store;
    copy.secretSources.addAll(secretSources);
    copy.barredRanges = barredRanges;
    copy.timeout = timeout;
    copy.maxCallsPerPlugin = maxCallsPerPlugin;
    copy.loadTimeout = loadTimeout;
    copy.privileged = privileged;
    copy.clock = clock;
    copy.listeners.addAll(listeners);
    copy.modules.addAll(modules);
    copy.sharedPackages.putAll(sharedPackages);
    copy.offers.putAll(offers);
    copy.decorators.addAll(decorators);
    return copy;
  }
}

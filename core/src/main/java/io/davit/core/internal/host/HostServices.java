package io.davit.core.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.davit.api.Names;
import io.davit.api.host.Caches;
import io.davit.api.host.Commands;
import io.davit.api.host.HostFiles;
import io.davit.api.host.Http;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import io.davit.core.ObjectStore;
import io.davit.core.internal.ssh.SshConnections;
import io.davit.core.internal.support.HomeMark;
import io.davit.core.internal.support.Lazy;
import io.davit.core.internal.support.Machine;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.ProxySettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** One runtime's host services. The costly ones are made when first used. */
public final class HostServices {
  private final Path home;
  private final String namespace;
  private final String nodeName;
  private final boolean privileged;
  private final Optional<List<Path>> localRoots;
  private final Clock clock;
  private final CurrentCall calls;
  private final FileLocks locks;
  private final ObjectStore store;
  private final Commands commands;
  private final Mounts mounts;
  private final Lazy<String> installationId;
  private final Lazy<CachedSecrets> secrets;
  private final Lazy<GuardedHttp> plainHttp;
  private final Lazy<Http> http;
  private final Lazy<SshConnections> ssh;

  public HostServices(Settings settings) {
    AddressGuard guard = new AddressGuard(settings.barredRanges);
    home = realHome(settings.home());
    namespace = settings.namespace;
    nodeName = Objects.requireNonNullElseGet(settings.nodeName, Machine::hostName);
    privileged = Objects.requireNonNullElseGet(settings.privileged, Machine::mayMount);
    localRoots = settings.localRoots;
    clock = settings.clock;
    calls = new CurrentCall(settings.timeout);
    store = settings.store != null ? settings.store : new FileStore(home.resolve("objects"));
    ssh = new Lazy<>(() -> new SshConnections(guard::resolve));
    Commands local = new LocalCommands(calls, target -> new RemoteCommands(ssh, calls, target));
    commands = RecentTable.endedBy(settings.decorated(Commands.class, local), calls);
    mounts = settings.decorated(Mounts.class, new SystemMounts(commands, calls, new KernelTable()));
    secrets = new Lazy<>(() -> new CachedSecrets(settings.secretSources, store, calls, caches()));
    plainHttp =
        new Lazy<>(() -> new GuardedHttp(guard, ProxySettings.fromEnvironment(), calls, caches()));
    http = new Lazy<>(() -> new DiscreetHttp(settings.decorated(Http.class, plainHttp.get())));
    locks = new FileLocks(home.resolve(FileLocks.FILE_NAME), calls);
    installationId =
        new Lazy<>(() -> Objects.requireNonNullElseGet(settings.installationId, this::storedId));
  }

  /** Returns a plugin's ways with files, for a reader that starts no runtime. */
  public static HostFiles filesWithoutRuntime() {
    return new SystemFiles(MountTable::current);
  }

  /** Returns the home, free of links, as the mount table spells it. */
  public Path home() {
    return home;
  }

  public String namespace() {
    return namespace;
  }

  public String nodeName() {
    return nodeName;
  }

  public boolean privileged() {
    return privileged;
  }

  Optional<List<Path>> localRoots() {
    return localRoots;
  }

  public String installationId() {
    return installationId.get();
  }

  public Clock clock() {
    return clock;
  }

  public CurrentCall calls() {
    return calls;
  }

  public FileLocks locks() {
    return locks;
  }

  public ObjectStore store() {
    return store;
  }

  public CachedSecrets secrets() {
    return secrets.get();
  }

  public Commands commands() {
    return commands;
  }

  public Mounts mounts() {
    return mounts;
  }

  /**
   * Returns the table as this call has just read it, if it has; see {@link RecentTable}. It must
   * not decide an unmount or a delete.
   */
  public List<MountEntry> recentMounts() {
    return mounts instanceof SystemMounts system ? system.recent() : mounts.table();
  }

  /** Returns the topmost of the {@link #recentMounts} at a path. */
  public Optional<MountEntry> recentMountAt(Path path) {
    return MountTable.at(recentMounts(), path);
  }

  public Http http() {
    return http.get();
  }

  public Caches caches() {
    return new Caches() {
      @Override
      public <K, V> Cache<K, V> create(Duration lifetime, long maxEntries) {
        return Caffeine.newBuilder()
            .expireAfterWrite(lifetime)
            .maximumSize(maxEntries)
            .ticker(() -> TimeUnit.MILLISECONDS.toNanos(clock.millis()))
            .executor(Runnable::run)
            .build();
      }
    };
  }

  /** Ends requests and connections, which an interrupt does not reach. */
  public void disconnect() {
    plainHttp.ifMade(GuardedHttp::close);
    // A lambda, so that a host without the SSH library never links it.
    ssh.ifMade(connections -> connections.close());
  }

  private String storedId() {
    Path file = home.resolve("installation");
    return locks.call(
        "the installation's id",
        () ->
            PrivateFiles.readText(file)
                .orElseGet(
                    () -> {
                      String id = Names.digest(UUID.randomUUID().toString(), 12);
                      PrivateFiles.write(file, (id + "\n").getBytes(UTF_8));
                      return id;
                    }));
  }

  private static Path realHome(Path home) {
    try {
      // Folders above the home are not ours to close to others.
      if (home.getParent() != null && !Files.isDirectory(home.getParent())) {
        Files.createDirectories(home.getParent());
      }
      Path real = PrivateFiles.createDirectories(home).toRealPath();
      if (PrivateFiles.list(real).isEmpty()) {
        // So that what is put here without a catalog is never taken for the traces of a lost one.
        new HomeMark(real).create();
      }
      return real;
    } catch (IOException e) {
      throw PrivateFiles.failure("use the home", home, e);
    }
  }
}

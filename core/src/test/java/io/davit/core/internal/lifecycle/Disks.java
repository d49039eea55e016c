package io.davit.core.internal.lifecycle;

import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** A back end in memory. Its plugin abandons by name alone, as a careless one would. */
final class Disks {
  static final String DRIVER = "disks.davit.io";
  static final Parameter<String> SERVER = Parameter.text("server").withDefault("main");

  /** Sizes by handle, which is {@code v1:SERVER/NAME}. */
  final Map<String, Long> sizes = new ConcurrentHashMap<>();

  /** By step. Provision and expand fail after their effect, the others before. */
  final Map<String, ErrorKind> faults = new ConcurrentHashMap<>();

  final List<String> calls = new CopyOnWriteArrayList<>();
  volatile long extraBytes;
  volatile boolean lists;
  volatile boolean tellsNames;
  private volatile Instant now = Instant.parse("2030-01-01T00:00:00Z");

  Clock clock() {
    return new Clock() {
      @Override
      public Instant instant() {
        return now;
      }

      @Override
      public ZoneId getZone() {
        return ZoneOffset.UTC;
      }

      @Override
      public Clock withZone(ZoneId zone) {
        return this;
      }
    };
  }

  DavitBuilder runtime(Path home) {
    return GuiceModules.install(
        Davit.builder().home(home).clock(clock()).plugin(Plugin.class),
        binder -> binder.bind(Disks.class).toInstance(this));
  }

  synchronized void pass(Duration time) {
    now = now.plus(time);
  }

  long count(String step) {
    return calls.stream().filter(step::equals).count();
  }

  private void reach(String step) {
    calls.add(step);
    ErrorKind fault = faults.get(step);
    if (fault != null) {
      throw fault.error("planted fault in %s", step);
    }
  }

  public static final class Plugin implements StoragePlugin, Provisioner, Expander, Lister {
    private final Disks disks;

    @Inject
    Plugin(Disks disks) {
      this.disks = disks;
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("disks").parameters(SERVER).build();
    }

    @Override
    public Optional<Lister> lister() {
      return disks.lists ? Optional.of(this) : Optional.empty();
    }

    @Override
    public boolean isNameTaken(ProvisionRequest request) {
      if (!disks.tellsNames) {
        return Provisioner.super.isNameTaken(request);
      }
      disks.reach("look");
      return disks.sizes.containsKey(handle(request));
    }

    @Override
    public ProvisionResult provision(ProvisionRequest request) {
      long size =
          disks.sizes.computeIfAbsent(
              handle(request), unused -> request.sizeBytes() + disks.extraBytes);
      disks.reach("provision");
      return ProvisionResult.builder(handle(request), size).build();
    }

    @Override
    public void abandon(ProvisionRequest request) {
      disks.reach("abandon");
      disks.sizes.remove(handle(request));
    }

    @Override
    public void delete(VolumeRequest request) {
      disks.reach("delete");
      disks.sizes.remove(request.volume().handle());
    }

    @Override
    public Expansion expand(ExpandRequest request) {
      long size = disks.sizes.merge(request.volume().handle(), request.sizeBytes(), Math::max);
      disks.reach("expand");
      return Expansion.complete(size);
    }

    @Override
    public List<ListedVolume> list(ListRequest request) {
      disks.reach("list");
      return disks.sizes.keySet().stream()
          .map(handle -> ListedVolume.of(handle, handle.replaceFirst(".*/", "disk_")))
          .toList();
    }

    @Override
    public boolean exists(VolumeRequest request) {
      return disks.sizes.containsKey(request.volume().handle());
    }

    private static String handle(ProvisionRequest request) {
      return "v1:" + request.parameters().get(SERVER) + "/" + request.name();
    }
  }
}

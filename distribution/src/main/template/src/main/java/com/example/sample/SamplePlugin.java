package com.example.sample;

import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.FsGroupPolicy;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.Names;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Request;
import io.davit.api.Secret;
import io.davit.api.Sizes;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.NullMarked;

/** Turns Davit's requests into calls to a {@link BackEnd}. Each of them can be repeated. */
@NullMarked
public final class SamplePlugin implements StoragePlugin, Provisioner, Expander, Lister, Mounter {
  private static final String HANDLE_PREFIX = "v1:";
  private static final Parameter<Path> ROOT =
      Parameter.of("root", "absolute path", SamplePlugin::absolutePath)
          .withHelp("The folder that holds the volumes. By default they are in Davit's home.");

  private final Host host;
  private final HostFiles files;

  @Inject
  SamplePlugin(Host host, HostFiles files) {
    this.host = host;
    this.files = files;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("sample")
        .description("Volumes in folders.")
        .fsGroupPolicy(FsGroupPolicy.OWNERSHIP)
        .parameters(ROOT)
        .build();
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    return connect(root(request.parameters()), request).names().contains(name(request));
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    Path root = root(request.parameters());
    String name = name(request);
    long size = connect(root, request).create(name, request.sizeBytes(Sizes.MIB, Sizes.MIB));
    ProvisionResult.Builder result =
        ProvisionResult.builder(HANDLE_PREFIX + name, size).attribute("root", root.toString());
    // A folder is on one machine. Leave this out for storage that every node can reach.
    request.selectedNode().ifPresent(result::node);
    return result.build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    connect(root(request.parameters()), request).remove(name(request));
  }

  @Override
  public void delete(VolumeRequest request) {
    connect(root(request.volume()), request).remove(name(request.volume()));
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    BackEnd backEnd = connect(root(request.volume()), request);
    String name = name(request.volume());
    long wanted = Sizes.roundUp(request.sizeBytes(), Sizes.MIB);
    if (backEnd.size(name) < wanted) {
      backEnd.resize(name, wanted);
    }
    return Expansion.complete(backEnd.size(name));
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    BackEnd backEnd = connect(root(request.parameters()), request);
    List<ListedVolume> volumes = new ArrayList<>();
    for (String name : backEnd.names()) {
      if (name.startsWith(host.installationId() + "-")) {
        ListedVolume volume = ListedVolume.of(HANDLE_PREFIX + name, name);
        volumes.add(backEnd.isWhole(name) ? volume : volume.withDamage("a part is missing"));
      }
    }
    return volumes;
  }

  @Override
  public boolean exists(VolumeRequest request) {
    return connect(root(request.volume()), request).isWhole(name(request.volume()));
  }

  @Override
  public Staged stage(StageRequest request) {
    // This may run on another machine, so all that it needs comes from the volume.
    Volume volume = request.volume();
    return Staged.asDirectory(new BackEnd(root(volume), files).open(name(volume)));
  }

  private BackEnd connect(Path root, Request request) {
    Optional<Secret> token = request.secret().map(secret -> secret.get("token"));
    return new BackEnd(root, files).logIn(token);
  }

  /** Starts with the installation's id, by which the list tells our volumes from others'. */
  private String name(ProvisionRequest request) {
    return Names.safe(host.installationId() + "/" + request.name(), 100);
  }

  /** A handle may have been written by hand, so it is checked before it becomes a path. */
  private static String name(Volume volume) {
    if (!volume.handle().matches(HANDLE_PREFIX + "[-a-z0-9]+")) {
      throw ErrorKind.INVALID.error("%s is not a handle of this plugin", volume.handle());
    }
    return volume.handle().substring(HANDLE_PREFIX.length());
  }

  private Path root(Parameters parameters) {
    return parameters.find(ROOT).orElseGet(host::directory);
  }

  private static Path root(Volume volume) {
    return absolutePath(volume.requiredAttribute("root"));
  }

  private static Path absolutePath(String text) {
    if (!text.startsWith("/")) {
      throw ErrorKind.INVALID.error("\"%s\" is not an absolute path", text);
    }
    return Path.of(text);
  }
}

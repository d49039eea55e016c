package io.davit.crash;

import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.Mounter;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StorageException;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.core.internal.support.PrivateFiles;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.UUID;

/** A plugin with one planted flaw, none of which shows in an undisturbed run. */
public final class FlawedPlugin implements StoragePlugin, Provisioner, Expander, Mounter {
  private static final Parameter<Flaw> FLAW =
      Parameter.of("flaw", "name", Flaw::valueOf).required().withHelp("What it does wrong.");

  enum Flaw {
    NONE,
    UNDOES_ONLY_IN_A_CATCH_BLOCK,
    REMOVES_A_FILE_ONLY_IN_A_FINALLY_BLOCK,
    PICKS_A_NEW_NAME_EACH_TRY,
    ADDS_TO_THE_RECORDED_SIZE,
    STARTS_AFRESH_AFTER_AN_ERROR
  }

  private final Host host;
  private final Commands commands;

  @Inject
  FlawedPlugin(Host host, Commands commands) {
    this.host = host;
    this.commands = commands;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("flawed").parameters(FLAW).build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    Flaw flaw = request.parameters().get(FLAW);
    String name =
        flaw == Flaw.PICKS_A_NEW_NAME_EACH_TRY ? UUID.randomUUID().toString() : request.name();
    Path scratch = host.directory().resolve(UUID.randomUUID() + ".tmp");
    if (flaw == Flaw.REMOVES_A_FILE_ONLY_IN_A_FINALLY_BLOCK) {
      host.writeFile(scratch, new byte[1]);
    }
    try {
      commands.check("raise", name, Long.toString(request.sizeBytes()));
    } catch (RuntimeException | Error e) {
      if (flaw == Flaw.UNDOES_ONLY_IN_A_CATCH_BLOCK) {
        commands.check("remove", name);
      }
      throw e;
    } finally {
      PrivateFiles.delete(scratch);
    }
    return ProvisionResult.builder(name, request.sizeBytes())
        .attribute("flaw", flaw.name())
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    if (request.parameters().get(FLAW) != Flaw.UNDOES_ONLY_IN_A_CATCH_BLOCK) {
      commands.check("remove", request.name());
    }
  }

  @Override
  public void delete(VolumeRequest request) {
    commands.check("remove", request.volume().handle());
  }

  @Override
  public Staged stage(StageRequest request) {
    return Staged.asDirectory(host.directory());
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    long sizeBytes = request.sizeBytes();
    Volume volume = request.volume();
    Flaw flaw = Flaw.valueOf(volume.requiredAttribute("flaw"));
    try {
      if (flaw == Flaw.ADDS_TO_THE_RECORDED_SIZE) {
        commands.check("add", volume.handle(), Long.toString(sizeBytes - volume.sizeBytes()));
      } else {
        commands.check("raise", volume.handle(), Long.toString(sizeBytes));
      }
    } catch (StorageException e) {
      if (flaw == Flaw.STARTS_AFRESH_AFTER_AN_ERROR) {
        commands.check("remove", volume.handle());
      }
      throw e;
    }
    return Expansion.complete(sizeBytes);
  }
}

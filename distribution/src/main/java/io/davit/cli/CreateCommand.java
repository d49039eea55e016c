package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.MountOptions;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "create",
    description = "Make a claim and its volume, with no manifest.",
    footer = "%nRepeating it changes nothing; a larger SIZE grows the claim.")
final class CreateCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;
  @Mixin private ClusterOption cluster;

  @Parameters(index = "0", paramLabel = "NAME", description = "NAME or NAMESPACE/NAME.")
  private String name;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "SIZE",
      description = "Such as 10Gi. A copy has its source's size by default.")
  private @Nullable String size;

  @Option(names = "--from", paramLabel = "CLAIM", description = "Start as a clone of this claim.")
  private @Nullable String sourceClaim;

  @Option(
      names = "--from-snapshot",
      paramLabel = "SNAPSHOT",
      description = "Start with this snapshot's content.")
  private @Nullable String sourceSnapshot;

  @Option(
      names = "--class",
      paramLabel = "CLASS",
      description = "Default: the source's class, else the default class, else a local directory.")
  private @Nullable String className;

  @Option(
      names = "--allow-loss",
      paramLabel = "WHAT",
      split = ",",
      description = "Copy to another back end although that cannot keep these, as for move.")
  private List<String> losses = new ArrayList<>();

  @Option(
      names = "--mount",
      paramLabel = "DIR",
      description = "Also mount it at DIR, which must be empty or absent.")
  private @Nullable Path target;

  @Mixin private OutputOption output;

  @Override
  public void run() {
    ClaimSpec spec = DavitCommand.checked(this::spec);
    ClaimInfo claim;
    if (cluster.isChosen() && target != null) {
      throw new InputException(
          ErrorKind.INVALID,
          "--mount is for this machine's catalog: in a cluster, a pod mounts a claim by naming it");
    }
    try (Progress progress = new Progress(davit, "creating " + spec.claim(), output.form())) {
      claim =
          new ClaimAccess(davit, cluster, progress)
              .either(claims -> createHere(claims, spec, progress), claims -> claims.create(spec));
    }
    if (output.form() != Output.TABLE) {
      output.form().print(ClaimAccess.manifest(davit, cluster, claim), davit.out());
    }
  }

  private ClaimInfo createHere(Claims claims, ClaimSpec spec, Progress progress) {
    if (target != null && !isTargetOf(claims, spec.claim(), target)) {
      MountCommand.refuseFile(target);
      refuseHiding(target);
    }
    ClaimInfo claim = claims.create(spec);
    if (target != null) {
      mount(claims, claim.ref(), target);
      progress.changed(MountCommand.mounted(claim.ref(), target));
    }
    return claim;
  }

  private ClaimSpec spec() {
    ObjectRef ref = namespace.ref(name);
    ClaimSpec.Builder claim = ClaimSpec.builder(ref);
    if (sourceClaim != null && sourceSnapshot != null) {
      throw ErrorKind.INVALID.error("give --from or --from-snapshot, not both");
    } else if (sourceClaim != null) {
      claim.fromClaim(NamespaceOption.beside(ref, sourceClaim));
    } else if (sourceSnapshot != null) {
      claim.fromSnapshot(NamespaceOption.beside(ref, sourceSnapshot));
    } else if (size == null) {
      throw ErrorKind.INVALID.error(
          "give a SIZE, such as 10Gi, or a source with --from or --from-snapshot");
    }
    if (!losses.isEmpty() && sourceClaim == null && sourceSnapshot == null) {
      throw ErrorKind.INVALID.error("--allow-loss is for a copy: give --from or --from-snapshot");
    }
    claim.allowLossOf(losses.stream().map(FileFeature::parse).toList());
    Optional.ofNullable(size).ifPresent(claim::size);
    try {
      Optional.ofNullable(className).ifPresent(claim::className);
    } catch (StorageException refusal) {
      throw refusal.in("--class");
    }
    return claim.build();
  }

  /** Returns whether the claim has been mounted there before, as when the command is repeated. */
  private static boolean isTargetOf(Claims claims, ObjectRef claim, Path path) {
    Optional<ClaimInfo> bound =
        claims
            .objects()
            .claims()
            .find(claim)
            .filter(found -> found.phase() == ClaimInfo.Phase.BOUND && !found.isBeingDeleted());
    if (bound.isEmpty()) {
      return false;
    }
    List<Path> targets = claims.runtime().node().targets(claims.volume(claim));
    // Names are compared first, since looking at a hung mount would block.
    return targets.contains(path.toAbsolutePath().normalize())
        || targets.stream().anyMatch(target -> isSameFile(target, path));
  }

  private static boolean isSameFile(Path first, Path second) {
    try {
      return Files.isSameFile(first, second);
    } catch (IOException absentOrBroken) {
      return false;
    }
  }

  /** A mount over a folder's files makes them look lost, or look as if they were in the volume. */
  private static void refuseHiding(Path folder) {
    try (Stream<Path> files = Files.list(folder)) {
      if (files.findAny().isPresent()) {
        throw new InputException(
            ErrorKind.INVALID,
            "--mount: %s is not empty, and a mount would hide its files; name an empty or a new folder"
                .formatted(folder.toAbsolutePath().normalize()));
      }
    } catch (IOException absentOrBroken) {
      // The mount makes the folder, or says what is wrong with it.
    }
  }

  private static void mount(Claims claims, ObjectRef claim, Path target) {
    try {
      claims.mount(claim, target, MountOptions.defaults());
    } catch (StorageException failure) {
      throw failure.in("claim " + claim + " exists, but is not mounted at " + target);
    }
  }
}

package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.DavitBuilder;
import io.davit.core.MountOptions;
import io.davit.core.claims.ClaimResult;
import io.davit.core.claims.Claims;
import io.davit.core.claims.InputException;
import io.davit.core.claims.Manifests;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "apply",
    description =
        "Store manifests, then bind, provision or grow their claims, and take their snapshots.")
final class ApplyCommand implements Callable<Integer> {
  @ParentCommand private DavitCommand davit;
  @Mixin private InputOptions input;

  @Option(names = "--mount", paramLabel = "DIR", description = "Also mount each claim at DIR/NAME.")
  private @Nullable Path mountFolder;

  @Override
  public Integer call() {
    DavitBuilder builder = davit.builder();
    List<StorageException> failures = new ArrayList<>();
    Manifests manifests = input.read(davit.notices());
    if (mountFolder != null) {
      checkTargets(manifests, mountFolder);
    }
    try (Progress progress = new Progress(davit, "applying");
        Claims claims = progress.open(builder)) {
      for (ClaimResult result : claims.apply(manifests)) {
        result.problem().ifPresent(failures::add);
        if (mountFolder != null && result.volumeName().isPresent()) {
          Path target = mountFolder.resolve(result.claim().name());
          try {
            claims.mount(result.claim(), target, MountOptions.defaults());
            progress.changed(MountCommand.mounted(result.claim(), target));
          } catch (StorageException failure) {
            failures.add(failure.in("claim " + result.claim() + " is not mounted"));
          }
        }
      }
      failures.addAll(progress.failedSnapshots());
    }
    failures.forEach(davit::report);
    return failures.isEmpty() ? 0 : 1;
  }

  private static void checkTargets(Manifests manifests, Path folder) {
    MountCommand.refuseFile(folder);
    Map<String, ObjectRef> byName = new HashMap<>();
    for (ObjectRef claim : manifests.claims()) {
      ObjectRef other = byName.put(claim.name(), claim);
      if (other != null) {
        throw new InputException(
            ErrorKind.INVALID,
            "--mount: claims %s and %s would both be mounted at %s; mount them one by one"
                .formatted(other, claim, folder.resolve(claim.name())));
      }
    }
  }
}

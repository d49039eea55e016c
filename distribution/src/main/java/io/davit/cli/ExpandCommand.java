package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.claims.Claims;
import io.davit.core.claims.InputException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "expand",
    description = "Grow a claim's volume, and its file system if it is mounted here.")
final class ExpandCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;

  @Parameters(index = "0", paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private String name;

  @Parameters(
      index = "1",
      paramLabel = "SIZE",
      description =
          "The new total, such as 20Gi; or how much to add, such as +5Gi, which a repeat adds again.")
  private String size;

  @Override
  public void run() {
    ObjectRef claim = namespace.ref(name);
    long bytes = DavitCommand.checked(() -> Sizes.parse(size));
    try (Progress progress = new Progress(davit, "growing " + claim);
        Claims claims = progress.open(davit.builder())) {
      long total = size.strip().startsWith("+") ? added(claims, claim, bytes) : bytes;
      progress.changed("claim " + claim + " has " + Sizes.format(claims.expand(claim, total)));
    }
  }

  /** A claim shows its old size until a growth has ended, so a repeat finishes that one. */
  private long added(Claims claims, ObjectRef claim, long bytes) {
    long total = claims.objects().claims().get(claim).sizeBytes() + bytes;
    if (total < 0) {
      throw new InputException(ErrorKind.INVALID, size + " is too much to add");
    }
    return total;
  }
}

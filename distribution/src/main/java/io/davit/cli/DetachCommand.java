package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.NodeId;
import io.davit.core.claims.Claims;
import io.davit.core.claims.InputException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "detach", description = "Fence a node that has died off a claim's volume.")
final class DetachCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;

  @Parameters(index = "0", paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private String name;

  @Option(
      names = "--node",
      paramLabel = "NODE",
      required = true,
      description = "The dead node, as NAME or NAME/IDENTITY.")
  private String node = "";

  @Option(names = "--force", description = "Confirm that writes which it has not sent may be lost.")
  private boolean force;

  @Override
  public void run() {
    ObjectRef claim = namespace.ref(name);
    NodeId dead = DavitCommand.checked(() -> NodeId.parse(node));
    if (!force) {
      throw new InputException(
          ErrorKind.INVALID,
          "detach cuts the node off, losing what it has not written: add --force, or unmount there if it is alive");
    }
    try (Progress progress = new Progress(davit, "fencing " + node);
        Claims claims = progress.open(davit.builder())) {
      claims.runtime().withNotices(progress::notice).fence(claims.volume(claim), dead);
      progress.changed("node " + dead.name() + " is shut out of claim " + claim);
    }
  }
}

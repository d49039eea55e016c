package io.davit.cli;

import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "validate",
    description = "Check manifests, with no change and no server contacted.")
final class ValidateCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private InputOptions input;

  @Override
  public void run() {
    Manifests manifests = input.read(davit.notices());
    int count =
        ScratchHome.ask(
            davit,
            runtime -> {
              Claims.validate(runtime, manifests);
              return manifests.size();
            });
    davit.out().println(count == 1 ? "1 object is valid" : count + " objects are valid");
  }
}

package io.davit.cli;

import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import java.util.ArrayList;
import java.util.List;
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
              Claims.validate(runtime, manifests, davit.notices());
              return manifests.size();
            });
    List<String> checked = new ArrayList<>();
    if (count > 0 || manifests.templateCount() == 0) {
      checked.add(Amounts.counted(count, "object"));
    }
    if (manifests.templateCount() > 0) {
      checked.add(Amounts.counted(manifests.templateCount(), "claim template"));
    }
    String verb = count + manifests.templateCount() == 1 ? " is valid" : " are valid";
    davit.out().println(String.join(" and ", checked) + verb);
  }
}

package io.davit.cli;

import io.davit.core.claims.Claims;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "doctor",
    description = "Find missing programs and privileges, broken mounts and unfinished work.")
final class DoctorCommand implements Callable<Integer> {
  @ParentCommand private DavitCommand davit;

  @Override
  public Integer call() {
    try (Progress progress = new Progress(davit, "checking");
        Claims claims = progress.open(davit.builder())) {
      List<String> findings = claims.diagnose();
      findings.forEach(progress::changed);
      if (findings.isEmpty()) {
        progress.changed("no problems found");
      }
      return findings.isEmpty() ? 0 : 1;
    }
  }
}

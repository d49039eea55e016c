package io.davit.cli;

import io.davit.core.claims.Claims;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "unmount", description = "Unmount a directory, and remove its boot unit.")
final class UnmountCommand implements Runnable {
  @ParentCommand private DavitCommand davit;

  @Parameters(index = "0", paramLabel = "DIR", description = "Where a volume is mounted.")
  private Path target;

  @Option(
      names = "--keep-unit",
      description = "Let the unit from mount --persist mount it again at boot.")
  private boolean keepUnit;

  @Override
  public void run() {
    BootUnit unit = new BootUnit(target);
    try (Progress progress = new Progress(davit, "unmounting " + target);
        Claims claims = progress.open(davit.builder())) {
      boolean removesUnit = !keepUnit && unit.belongsTo(claims.runtime().home());
      if (removesUnit) {
        unit.stop();
      }
      claims.runtime().withNotices(progress::notice).unmount(target);
      progress.changed(target + " is unmounted");
      if (removesUnit) {
        unit.remove();
        progress.changed(unit.file() + " removed");
      }
    }
  }
}

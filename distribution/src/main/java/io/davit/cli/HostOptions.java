package io.davit.cli;

import io.davit.api.host.Commands;
import io.davit.core.DavitBuilder;
import io.davit.csi.HostCommands;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** How a server in a container reaches its host. */
final class HostOptions {
  @Option(
      names = "--host-process",
      paramLabel = "PID",
      description =
          "Run programs in this process's namespaces and cgroups, so that mounts outlive the container; 1 on a real node.")
  private @Nullable Long process;

  @Mixin private LocalRootOption localRoots;

  /** Sends the runtime's programs to the host, which must share the home and the other folders. */
  DavitBuilder applyTo(DavitBuilder builder, Path... otherFolders) {
    if (process != null) {
      builder.decorate(Commands.class, HostCommands.of(process));
      HostCommands.checkShared(process, builder.home());
      for (Path folder : otherFolders) {
        HostCommands.checkShared(process, folder);
      }
    }
    return localRoots.applyTo(builder);
  }
}

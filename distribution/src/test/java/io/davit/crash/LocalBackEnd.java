package io.davit.crash;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The built-in plugin, on real files. */
record LocalBackEnd(Path home, Map<String, String> parameters, FakeNode node) implements BackEnd {
  @Override
  public DavitBuilder connect(DavitBuilder builder) {
    return node.install(builder).localPlugin(true).decorate(Commands.class, Patient::new);
  }

  /** Waits for a copy in the background, so that the home stands still when it is looked at. */
  private record Patient(Commands real) implements Commands {
    @Override
    public CommandResult run(Command command) {
      CommandResult result = real.run(command);
      if (command.arguments().contains("--fork")) {
        real.check("flock", command.arguments().get(1), "true");
      }
      return result;
    }

    @Override
    public boolean has(String program) {
      return real.has(program);
    }

    @Override
    public Commands over(SshTarget target) {
      return real.over(target);
    }
  }

  @Override
  public String manifests() {
    return BackEnd.storageClass("local.davit.io", parameters);
  }

  @Override
  public Map<String, Long> volumes() {
    Map<String, Long> sizes = new TreeMap<>();
    for (Path folder : folders()) {
      Path file = dataFile(folder);
      String data = Files.exists(file) ? new String(DiskImage.content(file), UTF_8).trim() : "";
      sizes.put(folder.getFileName() + " holding '" + data + "'", size(folder));
    }
    return sizes;
  }

  @Override
  public void fill() {
    write(folders().get(0), "precious");
  }

  @Override
  public void setData(Volume volume, boolean present) {
    write(folderOf(volume), present ? "precious" : "replaced");
  }

  @Override
  public boolean hasData(Volume volume) {
    return new String(DiskImage.content(dataFile(folderOf(volume))), UTF_8).startsWith("precious");
  }

  @Override
  public Set<String> snapshots() {
    return Stream.ofNullable(home.resolve("plugins/local/volumes").toFile().list())
        .flatMap(Stream::of)
        .filter(name -> name.startsWith(".snapshot-"))
        .collect(Collectors.toSet());
  }

  private Path folderOf(Volume volume) {
    return home.resolve("plugins/local/volumes").resolve(volume.handle().substring("v1:".length()));
  }

  private void write(Path folder, String text) {
    try (RandomAccessFile file = new RandomAccessFile(dataFile(folder).toFile(), "rw")) {
      file.writeBytes(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public long unitBytes() {
    // A volume and its clone just fit, so whatever is counted twice after a kill is refused.
    return parameters.containsKey("overcommit")
        ? home.resolveSibling("").toFile().getTotalSpace() * 2 / 9
        : 4 * Sizes.MIB;
  }

  private boolean isDirectory() {
    return !parameters.containsKey("fsType");
  }

  private long size(Path folder) {
    return isDirectory()
        ? JsonFiles.read(folder.resolve("volume.json"))
            .map(facts -> facts.path("sizeBytes").asLong())
            .orElse(0L)
        : dataFile(folder).toFile().length();
  }

  private Path dataFile(Path folder) {
    return folder.resolve(isDirectory() ? "data/file" : "disk.img");
  }

  private List<Path> folders() {
    return PrivateFiles.list(home.resolve("plugins/local/volumes"));
  }
}

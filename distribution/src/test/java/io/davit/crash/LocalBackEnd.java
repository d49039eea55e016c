package io.davit.crash;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.Sizes;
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
import java.util.TreeMap;

/** The built-in plugin, on real files. */
record LocalBackEnd(Path home, Map<String, String> parameters, FakeNode node) implements BackEnd {
  @Override
  public DavitBuilder connect(DavitBuilder builder) {
    return node.install(builder).localPlugin(true);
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
    try (RandomAccessFile file = new RandomAccessFile(dataFile(folders().get(0)).toFile(), "rw")) {
      file.writeBytes("precious");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public long unitBytes() {
    return 4 * Sizes.MIB;
  }

  private long size(Path folder) {
    return parameters.isEmpty()
        ? JsonFiles.read(folder.resolve("volume.json"))
            .map(facts -> facts.path("sizeBytes").asLong())
            .orElse(0L)
        : dataFile(folder).toFile().length();
  }

  private Path dataFile(Path folder) {
    return folder.resolve(parameters.isEmpty() ? "data/file" : "disk.img");
  }

  private List<Path> folders() {
    return PrivateFiles.list(home.resolve("plugins/local/volumes"));
  }
}

package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.audit.Audit;
import io.davit.core.internal.audit.CatalogInventory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DamagedVolumeAuditTest extends CatalogFixture {
  private Path volumes() {
    return home().resolve("plugins/local/volumes");
  }

  private List<String> findings() {
    return Audit.run(claims.runtime(), new CatalogInventory(catalog, claims.runtime()))
        .findings()
        .stream()
        .map(one -> one.verdict() + " " + one.name() + ": " + one.detail())
        .toList();
  }

  @ParameterizedTest
  @CsvSource({"volume.json, is missing", "disk.img, has been cut"})
  void damageDoesNotHideAVolumeThatNothingRefersTo(String file, String why) throws IOException {
    Volume volume =
        claims
            .runtime()
            .provision(VolumeSpec.builder("a", "local").size("16Mi").fsType("ext4").build());
    Path path = volumes().resolve(volume.name()).resolve(file);
    if (file.equals("disk.img")) {
      Files.writeString(path, "what is left");
    } else {
      Files.delete(path);
    }

    assertThat(findings()).singleElement().asString().startsWith("unreferenced a:").contains(why);
  }

  @ParameterizedTest
  @ValueSource(strings = {"volume.json", "data"})
  void aRecordedVolumeThatIsDamagedIsOnlyMissing(String file) throws IOException {
    String name = bind(storageClass("fast", "").replace("memory", "local"), claim("a", "1Gi"));
    Files.delete(volumes().resolve(name).resolve(file));

    assertThat(findings()).singleElement().asString().startsWith("missing " + name);
  }

  @Test
  void whatCannotBeAVolumeIsPassedOver() throws IOException {
    Files.createDirectories(volumes().resolve("lost+found"));
    Files.createFile(volumes().resolve("notes"));

    assertThat(findings()).isEmpty();
  }
}

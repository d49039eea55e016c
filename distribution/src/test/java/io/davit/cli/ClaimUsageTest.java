package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ObjectRef;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.Claims;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClaimUsageTest {
  @TempDir Path folder;
  private Path data;

  private Shell.Result davit(String words) {
    return InProcess.run(
        Stream.concat(Stream.of("--home", folder + "/home"), Stream.of(words.split(" "))).toList());
  }

  private JsonNode status(String words) {
    return Json.parse(davit("get claim " + words + " -o json").ok()).path("status");
  }

  @BeforeEach
  void makeClaim() {
    String volume =
        Json.parse(davit("create data 1Gi -o json").ok()).at("/spec/volumeName").asText();
    data = folder.resolve("home/plugins/local/volumes/" + volume + "/data");
  }

  @Test
  void anEmptyDirectoryShowsItsOwnUseAndNotItsDisks() {
    davit("mount data " + folder + "/target").ok();
    try {
      JsonNode mount =
          Json.parse("{\"all\":" + davit("get mounts -o json").ok() + "}").at("/all/0");

      assertThat(mount.path("usedBytes").asLong(-1)).isBetween(0L, 8192L);
    } finally {
      davit("unmount data").ok();
    }
  }

  @Test
  void theNextListingShowsAWrite() throws IOException {
    assertThat(status("data").path("usedBytes").asLong(-1)).isBetween(0L, 8192L);

    Files.write(data.resolve("file"), new byte[3 << 20]);

    assertThat(status("data").path("usedBytes").asText())
        .isEqualTo(Shell.bash("du -sB1 " + data + " | cut -f1").strip());
    assertThat(davit("get claims").ok())
        .containsPattern("^NAME +STATUS +VOLUME +CAPACITY +ACCESS +CLASS +USED\n")
        .endsWith(" 3Mi\n");
  }

  @Test
  void aClaimOnADiskOfItsOwnIsMeasuredWithNoPlugin() throws IOException {
    Path disk = Files.createDirectory(folder.resolve("disk"));
    Files.createFile(disk.resolve(".davit-pool"));
    String manifest =
        "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: own}, provisioner: local, parameters: {path: %s}}";
    davit("apply -f " + Files.writeString(folder.resolve("in"), manifest.formatted(disk))).ok();
    davit("create far 1Gi --class own").ok();
    Path directory = Path.of(Shell.bash("echo " + disk + "/davit-*/pvc-*/data").strip());
    Files.write(directory.resolve("file"), new byte[3 << 20]);
    DavitBuilder builder = Davit.builder().home(folder.resolve("home")).localPlugin(false);
    ObjectRef far = ObjectRef.of("default", "far");

    ClaimInfo claim = Claims.read(builder.home(), stored -> stored.claims().get(far));

    assertThat(Claims.usedBytes(builder, Stream.of(claim)).get(far))
        .asString()
        .isEqualTo(Shell.bash("du -sB1 " + directory + " | cut -f1").strip());
  }

  @Test
  void whatIsLostOrNotAskedForIsUnknown() throws IOException {
    assertThat(status("data --no-usage").path("usedBytes").isNull()).isTrue();

    Files.delete(data);

    Shell.Result listed = davit("get claims");
    assertThat(listed.ok()).endsWith(" -\n");
    assertThat(listed.err()).isEmpty();
    assertThat(status("data").path("usedBytes").isNull()).isTrue();
  }

  @Test
  void aPrintedClaimCanBeAppliedAgainAndItsFigureIsNotStored() throws IOException {
    Path file = Files.writeString(folder.resolve("in.yaml"), davit("get claim data -o yaml").ok());
    assertThat(file).content().contains("usedBytes");

    assertThat(davit("apply -f " + file).ok()).doesNotContain("configured");

    assertThat(status("data --no-usage").path("usedBytes").isNull()).isTrue();
  }
}

package io.davit.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.Json;
import io.davit.lab.support.Archive;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An audit still looks where deleted classes and forgotten volumes pointed. */
class FormerPlacesIT {
  private final HeketiStandIn heketi = HeketiStandIn.builder().start();

  @TempDir Path folder;

  @AfterEach
  void stopHeketi() {
    heketi.close();
  }

  private Shell.Result davit(String words) {
    return InProcess.run(
        Stream.concat(
                Stream.of("--home", folder + "/home", "--plugins", Archive.PLUGINS.toString()),
                Stream.of(words.split(" ")))
            .toList());
  }

  private void apply(String manifests) throws IOException {
    davit("apply -f " + Files.writeString(folder.resolve("in.yaml"), manifests)).ok();
  }

  private static String retaining(String provisioner, String parameters) {
    return """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: gluster}
        provisioner: %s
        reclaimPolicy: Retain
        parameters: {%s}
        """
        .formatted(provisioner, parameters);
  }

  private String withInlineKey(String key) {
    return retaining(
        "glusterfs",
        "resturl: '%s', restuser: admin, restuserkey: '%s'".formatted(heketi.url(), key));
  }

  private void leaveAVolume(String storageClass) throws IOException {
    apply(storageClass + "---\n" + GlusterManifests.claim("data", "1Gi"));
    String volume =
        Json.parse(davit("get claim data -o json").ok()).at("/spec/volumeName").asText();
    davit("delete claim data").ok();
    davit("delete volume " + volume).ok();
  }

  private JsonNode audit() {
    return Json.parse(davit("audit -o json").out());
  }

  private List<String> verdicts() {
    return audit().findValuesAsText("finding");
  }

  private String onlyPlace() {
    List<String> names =
        Json.parse("{\"all\": " + davit("get places -o json").ok() + "}").findValuesAsText("name");
    assertThat(names).hasSize(1);
    return names.get(0);
  }

  private void deleteEverySecret() {
    for (JsonNode secret : Json.parse(davit("get secrets -A -o json").ok()).path("items")) {
      JsonNode meta = secret.path("metadata");
      davit(
              "delete secret %s -n %s"
                  .formatted(meta.path("name").asText(), meta.path("namespace").asText()))
          .ok();
    }
  }

  @Test
  void aLocalVolumeIsFoundWithoutAClass() throws IOException {
    leaveAVolume(retaining("local", ""));
    davit("delete class gluster").ok();

    assertThat(verdicts()).containsExactly("unreferenced");
    assertThat(davit("get places -o json").ok()).isEqualToIgnoringWhitespace("[]");
  }

  @Test
  void aFindingOutlivesItsClassAndItsKeyUntilThePlaceIsDeleted() throws IOException {
    leaveAVolume(withInlineKey(HeketiStandIn.KEY));
    davit("delete class gluster").ok();
    deleteEverySecret();
    assertThat(verdicts()).containsExactly("unreferenced");

    heketi.inject(Fault.answer("GET .*", 401, "Invalid JWT token").times(100));
    assertThat(verdicts()).containsExactly("unreachable");
    assertThat(davit("audit").out()).contains("davit delete place " + onlyPlace());

    davit("delete place " + onlyPlace()).ok();
    assertThat(davit("audit").ok()).isEqualTo("clean: 0 confirmed\n");
    assertThat(Files.readString(folder.resolve("home/catalog.db"), ISO_8859_1))
        .doesNotContain(HeketiStandIn.KEY);
  }

  @Test
  void aReplacedClassIsSearchedEvenIfTheCatalogNeverKnewTheVolume() throws IOException {
    leaveAVolume(withInlineKey(HeketiStandIn.KEY));
    davit("delete place " + onlyPlace()).ok();

    apply(retaining("local", ""));

    assertThat(verdicts()).containsExactly("unreferenced");
  }

  @Test
  void aClassThatNeverWorkedIsNoProblemAndARotatedKeyIsNoNewPlace() throws IOException {
    apply(withInlineKey("mistyped"));
    davit("delete class gluster").ok();
    assertThat(verdicts()).containsExactly("unchecked");

    apply(withInlineKey(HeketiStandIn.KEY));
    assertThat(verdicts()).isEmpty();
    davit("delete class gluster").ok();
    assertThat(verdicts()).isEmpty();
    assertThat(onlyPlace()).startsWith("gluster-");
  }
}

package io.davit.core.internal.objects;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.VolumeSpec;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PersistentVolumesTest {
  private static final Volume FULL = full();

  private static Volume full() {
    Volume.Builder volume =
        Volume.builder("x.davit.io")
            .name("one")
            .handle("v1:one")
            .sizeBytes(2_500_000_000L)
            .fsType("xfs")
            .readOnly(true)
            .node("node1")
            .attribute("a", "1")
            .annotation("davit.io/set.a", "2")
            .mountOptions(List.of("noatime"))
            .accessModes(List.of(AccessMode.READ_ONLY_MANY))
            .volumeMode(VolumeMode.BLOCK);
    for (SecretUse use : SecretUse.values()) {
      volume.secretRef(use, ObjectRef.of("keys", use.name().toLowerCase(Locale.ROOT)));
    }
    return volume.build();
  }

  @Test
  void aVolumeSurvivesBeingStoredUnderKubernetesNames() {
    VolumeSpec request =
        VolumeSpec.builder("one", "x")
            .className("fast")
            .claim(ObjectRef.of("team", "data"))
            .claimUid("u")
            .build();
    ObjectNode object =
        Json.parse(
            Json.write(PersistentVolumes.provisioned(FULL, request, "Retain", "y.davit.io")));

    assertThat(PersistentVolumes.readCsi(object)).isEqualTo(FULL);
    assertThat(
            Stream.of("controllerPublish", "controllerExpand", "nodeStage")
                .map(step -> object.at("/spec/csi/" + step + "SecretRef/name").asText()))
        .containsExactly("attach", "expand", "mount");
    assertThat(new VolumeObject(object).annotations())
        .containsEntry("volume.kubernetes.io/provisioner-deletion-secret-name", "provision")
        .containsEntry("pv.kubernetes.io/provisioned-by", "y.davit.io");
    assertThat(Json.textMap(object.at("/spec/claimRef")))
        .containsEntry("namespace", "team")
        .containsEntry("uid", "u");
  }

  @Test
  void theOlderAnnotationsWinOverTheFields() {
    ObjectNode object = PersistentVolumes.write(FULL);
    object.withObject("/spec").put("storageClassName", "new");
    object
        .withObject("/metadata/annotations")
        .put(PersistentVolumes.MOUNT_OPTIONS_ANNOTATION, "ro, soft,")
        .put(StorageObject.CLASS_ANNOTATION, "old");

    assertThat(PersistentVolumes.readCsi(object).mountOptions()).containsExactly("ro", "soft");
    assertThat(new VolumeObject(object).className()).isEqualTo("old");
  }

  @ParameterizedTest
  @CsvSource({"2000,2000", "2147483648,-1", "-5,-1", "many,-1"})
  void aMalformedGroupIdIsSkipped(String text, int id) {
    Volume volume = FULL.toBuilder().annotation(Volume.GROUP_ID_ANNOTATION, text).build();
    assertThat(new VolumeObject(PersistentVolumes.write(volume)).groupId().orElse(-1))
        .isEqualTo(id);
  }

  @Test
  void ofSeveralDefaultClassesTheNewestWins() {
    List<ClassObject> classes =
        Stream.of("a 2020 true", "c 2022 true", "b 2022 true", "d 2024 false")
            .map(
                text ->
                    "{\"metadata\":{\"name\":\"%s\",\"creationTimestamp\":\"%s\",\"annotations\":{\"storageclass.beta.kubernetes.io/is-default-class\":\"%s\"}}}"
                        .formatted((Object[]) text.split(" ")))
            .map(text -> new ClassObject(Json.parse(text)))
            .toList();
    assertThat(ClassObject.defaultOf(classes).map(ClassObject::name)).contains("b");
  }

  @Test
  void aRequestKeepsEveryFieldWhenStored() {
    VolumeSpec request =
        VolumeSpec.builder("one", "x")
            .size("1Gi")
            .limitBytes(Long.MAX_VALUE)
            .fsType("xfs")
            .groupId(0)
            .selectedNode("n")
            .secretRef(SecretUse.MOUNT, ObjectRef.of("a", "b"))
            .parameter("empty", "")
            .mountOptions(List.of("ro"))
            .className("c")
            .claim(ObjectRef.of("d", "e"))
            .claimUid("f")
            .volumeMode(VolumeMode.BLOCK)
            .accessModes(List.of(AccessMode.READ_WRITE_MANY))
            .build();

    assertThat(VolumeSpecs.read(Json.parse(Json.write(VolumeSpecs.write(request)))))
        .usingRecursiveComparison()
        .isEqualTo(request);
  }
}

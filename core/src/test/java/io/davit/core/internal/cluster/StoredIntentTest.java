package io.davit.core.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.objects.Json;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** An intent as release 0.1.0 stores it. Never edit the sample: a new format gets its own. */
class StoredIntentTest {
  private static final String CONFIG_MAP =
      """
      {"apiVersion": "v1", "kind": "ConfigMap",
       "metadata": {"namespace": "davit-system", "name": "davit-intent-pvc-1",
                    "labels": {"davit.io/intent": "v1", "app.kubernetes.io/managed-by": "davit"}}}
      """;

  /** No field has its default, so one that is passed over shows. */
  private static final String INTENT =
      """
      {"classUid": "class-uid", "abandoned": true,
       "spec": {"name": "pvc-1", "provisioner": "array.example.com",
                "sizeBytes": 5368709120, "limitBytes": 6442450944, "volumeMode": "Block",
                "parameters": {"pool": "fast"}, "accessModes": ["ReadWriteMany"],
                "mountOptions": ["noatime"], "fsType": "xfs", "className": "gold",
                "claim": "team/data", "claimUid": "claim-uid", "groupId": 2005,
                "selectedNode": "node-1",
                "secretRefs": {"PROVISION": "storage/provision", "EXPAND": "storage/expand",
                               "ATTACH": "storage/attach", "MOUNT": "storage/mount"}},
       "volumeFields": {"persistentVolumeReclaimPolicy": "Retain"},
       "choices": {"cluster": "east"}}
      """;

  private static ObjectNode sample() {
    ObjectNode configMap = Json.parse(CONFIG_MAP);
    configMap.putObject("data").put("intent.json", INTENT);
    return configMap;
  }

  @Test
  void theSampleOpensWhole() {
    StoredIntent intent = StoredIntent.read(sample());

    assertThat(IntentFormat.nameIn(sample())).isEqualTo("pvc-1");
    assertThat(intent.classUid()).isEqualTo("class-uid");
    assertThat(intent.abandoned()).isTrue();
    assertThat(intent.choices()).isEqualTo(Map.of("cluster", "east"));
    assertThat(Json.textMap(intent.volumeFields()))
        .isEqualTo(Map.of("persistentVolumeReclaimPolicy", "Retain"));
    VolumeSpec spec = intent.spec();
    assertThat(spec.name()).isEqualTo("pvc-1");
    assertThat(spec.provisioner()).isEqualTo("array.example.com");
    assertThat(spec.sizeBytes()).isEqualTo(5L << 30);
    assertThat(spec.limitBytes()).hasValue(6L << 30);
    assertThat(spec.volumeMode()).isEqualTo(VolumeMode.BLOCK);
    assertThat(spec.parameters()).isEqualTo(Map.of("pool", "fast"));
    assertThat(spec.accessModes()).containsExactly(AccessMode.READ_WRITE_MANY);
    assertThat(spec.mountOptions()).containsExactly("noatime");
    assertThat(spec.fsType()).contains("xfs");
    assertThat(spec.className()).contains("gold");
    assertThat(spec.claim()).contains(ObjectRef.of("team", "data"));
    assertThat(spec.claimUid()).contains("claim-uid");
    assertThat(spec.groupId()).hasValue(2005);
    assertThat(spec.selectedNode()).contains("node-1");
    assertThat(spec.secretRef(SecretUse.PROVISION)).contains(ObjectRef.of("storage", "provision"));
    assertThat(spec.secretRef(SecretUse.EXPAND)).contains(ObjectRef.of("storage", "expand"));
    assertThat(spec.secretRef(SecretUse.ATTACH)).contains(ObjectRef.of("storage", "attach"));
    assertThat(spec.secretRef(SecretUse.MOUNT)).contains(ObjectRef.of("storage", "mount"));
  }

  @Test
  void anIntentIsWrittenAsTheSampleIs() {
    ObjectNode written = StoredIntent.read(sample()).toConfigMap("davit-system");

    assertThat(Json.parse(written.remove("data").path("intent.json").asText()))
        .isEqualTo(Json.parse(INTENT));
    assertThat(written).isEqualTo(Json.parse(CONFIG_MAP));
  }

  @Test
  void aNewerFormatIsRefused() {
    ObjectNode newer = sample();
    newer.withObject("/metadata/labels").put("davit.io/intent", "v5");

    assertThatThrownBy(() -> StoredIntent.read(newer))
        .isInstanceOfSatisfying(
            StorageException.class, e -> assertThat(e.kind()).isEqualTo(ErrorKind.UNSUPPORTED));
  }

  @Test
  void placesAreKeptInAFormatOfTheirOwn() {
    ObjectNode fields = Json.parse(INTENT);
    fields
        .withObjectProperty("spec")
        .setAll(
            Json.parse(
                """
                {"requisiteTopologies": [{"zone": "a", "rack": "1"}, {"zone": "b"}],
                 "preferredTopologies": [{"zone": "b"}]}
                """));
    ObjectNode placed = sample();
    placed.withObject("/metadata/labels").put("davit.io/intent", "v3");
    placed.putObject("data").put("intent.json", fields.toString());

    StoredIntent intent = StoredIntent.read(placed);

    assertThat(intent.spec().requisiteTopologies()).hasToString("[rack=1,zone=a, zone=b]");
    assertThat(intent.spec().preferredTopologies()).hasToString("[zone=b]");
    ObjectNode written = intent.toConfigMap("davit-system");
    assertThat(written.path("metadata")).isEqualTo(placed.path("metadata"));
    assertThat(Json.parse(written.at("/data/intent.json").asText())).isEqualTo(fields);
    assertThat(StoredIntent.mayHaveSource(written)).isFalse();

    Volume source = Volume.builder("array.example.com").handle("old").build();
    VolumeSpec clone = intent.spec().toBuilder().fromVolume(source).build();
    written = new StoredIntent(clone, "", Json.object(), Map.of(), false).toConfigMap("davit");
    assertThat(Meta.label(written, "davit.io/intent")).contains("v4");
    assertThat(StoredIntent.mayHaveSource(written)).isTrue();
  }
}

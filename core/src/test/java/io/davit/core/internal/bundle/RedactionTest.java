package io.davit.core.internal.bundle;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Secret;
import io.davit.core.internal.objects.Json;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedactionTest {
  private final Redaction redaction = new Redaction(name -> Optional.empty());

  private static ObjectNode json(String text) {
    return Json.parse(text.replace('\'', '"'));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mount -o vers=3,password=canary,ro",
        "password2='a canary' pass=canary",
        "username=ann%canary",
        "GET https://ann:canary@heketi.example/volumes",
        "http://ann:canary/canary@heketi.example",
        "http://ann:p@canary@heketi.example",
        "https://files.example/share?sv=2024&sig=canary%3D",
        "AccountName=a;AccountKey=canary==;Suffix=b",
        "AZURE_CLIENT_SECRET=canary",
        "{\"restuserkey\": \"canary\"}",
        "{\"message\":\"sent {\\\"token\\\":\\\"canary\\\"}\"}",
        "Authorization: Bearer aaaaaaaa.canary.bbbbbbbb",
        "password: canary",
        "-----BEGIN OPENSSH PRIVATE KEY-----\ncanary\n-----END OPENSSH PRIVATE KEY-----",
        "cut short: -----BEGIN RSA PRIVATE KEY-----\ncanary"
      })
  void aSecretIsKnownByItsShape(String text) {
    assertThat(redaction.text(text)).doesNotContain("canary").contains(Secret.MASK);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Heketi refuses the key: check Secret davit-system/heketi",
        "secretName=heketi secretNamespace=storage",
        "{\"secretName\": \"heketi\"}",
        "https://heketi.example:8080/volumes vers=3.1.1,uid=1000"
      })
  void whatAReportNeedsStays(String text) {
    assertThat(redaction.text(text)).isEqualTo(text);
  }

  @Test
  void whatAnObjectGaveAwayIsMaskedInLaterText() {
    ObjectNode volume =
        json(
            """
            {'kind': 'PersistentVolume',
             'metadata': {'name': 'old', 'managedFields': [], 'annotations': {
               'kubectl.kubernetes.io/last-applied-configuration': 'canary-applied',
               'davit.io/set.restuserkey': 'canary-set',
               'volume.beta.kubernetes.io/mount-options': 'ro,pass=canary one,two'}},
             'spec': {'mountOptions': ['vers=3', 'password=canary two'],
               'nodeAffinity': {'key': 'zone'},
               'csi': {'volumeAttributes': {'accountKey': 'canary-attribute', 'secretName': 'login'}}}}
            """);

    assertThat(Json.write(redaction.object(volume)))
        .doesNotContain("canary", "one,two", "managedFields")
        .contains("vers=3", "zone", "login", "ro,pass=");
    assertThat(volume.toString()).as("the original").contains("canary-applied");
    assertThat(redaction.text("tried canary two, canary-set and Y2FuYXJ5LWF0dHJpYnV0ZQ=="))
        .isEqualTo("tried [hidden], [hidden] and [hidden]==");
  }

  @Test
  void aClassWhosePluginIsNotHereShowsOnlyItsStandardParameters() {
    ObjectNode shown =
        redaction.object(
            json(
                "{'kind': 'StorageClass', 'provisioner': 'other', 'parameters': {'pin': '1234', 'csi.storage.k8s.io/secret-name': 'login'}}"));

    assertThat(Json.textMap(shown.path("parameters")))
        .isEqualTo(Map.of("pin", Secret.MASK, "csi.storage.k8s.io/secret-name", "login"));
  }
}

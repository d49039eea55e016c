package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Secret;
import io.davit.api.Volume;
import io.davit.api.host.MountCall;
import io.davit.core.MountOptions;
import io.davit.standin.azure.AzureStandIn;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MountTest extends AzureTestBase {
  private static final String KEY = "c2VjcmV0LWtleQ==";
  private static final ObjectRef SECRET = ObjectRef.of("team", "key");

  @BeforeEach
  void applySecret() {
    store.putSecret(SECRET, AccountKey.of("acct\n", Secret.of(KEY + "\n")).data());
  }

  @Test
  void anInTreeVolumeGetsTheDefaultOptionsAndItsKeyOutsideThem() {
    MountCall call = mount(source(Map.of()).build(), MountOptions.defaults().withFsGroup(2000));

    assertThat(call.type()).isEqualTo("cifs");
    assertThat(call.source()).isEqualTo("//acct.file.core.windows.net/data");
    assertThat(call.options())
        .containsExactlyInAnyOrder(
            "file_mode=0777",
            "dir_mode=0777",
            "actimeo=30",
            "mfsymlinks",
            "nosharesock",
            "gid=2000",
            "username=acct");
    assertThat(call.environment()).isEqualTo(Map.of("PASSWD", Secret.of(KEY)));
    assertThat(azure.requests()).isEmpty();
  }

  @Test
  void theUsersOptionsWin() {
    List<String> own = List.of("file_mode=0640", "vers=3.1.1", "gid=5", "acregmax=1", "sharesock");
    Volume volume = source(Map.of("readOnly", true)).mountOptions(own).build();

    assertThat(mount(volume, MountOptions.defaults().withFsGroup(2000)).options())
        .containsAll(own)
        .contains("dir_mode=0777", "ro")
        .doesNotContain("file_mode=0777", "gid=2000", "actimeo=30", "nosharesock");
  }

  @Test
  void aServerCanBeOverriddenAndAFolderNamed() {
    Volume volume =
        source(Map.of("shareName", "Data/my folder", "secretNamespace", "team"))
            .annotation("davit.io/set.server", "private.example")
            .build();

    assertThat(mount(volume, MountOptions.defaults()).source())
        .isEqualTo("//private.example/Data/my folder");
  }

  @Test
  void anInTreeVolumeLivesInTheNodesCloud() throws IOException {
    Path file = Files.writeString(folder.resolve("azure.json"), azure.cloudConfig(Map.of()));
    ENVIRONMENT.put("AZURE_CREDENTIAL_FILE", file.toString());

    assertThat(mount(source(Map.of()).build(), MountOptions.defaults()).source())
        .isEqualTo("//acct.file.stand-in.invalid/data");
  }

  @Test
  void aCallerWithOnlyACloudConfigurationMountsWithTheAccountsKey() {
    Volume volume = provision(claim("a"));

    davit
        .withSecret(azure.access(AzureStandIn.Way.RESOURCE_MANAGER).secretData())
        .mount(volume, folder.resolve("target"));

    assertThat(node.mountLog().get(0).environment())
        .containsValue(Secret.of(subscription.key(account(volume))));
  }

  @Test
  void aVolumeWithNoSecretDoesNotBorrowTheNodesIdentity() throws IOException {
    Path file = Files.writeString(folder.resolve("azure.json"), azure.cloudConfig(Map.of()));
    ENVIRONMENT.put("AZURE_CREDENTIAL_FILE", file.toString());
    Volume volume =
        Volume.builder("azurefile")
            .handle("by-hand")
            .attribute("shareName", "data")
            .attribute("storageAccount", "acct")
            .build();

    assertFails(ErrorKind.INVALID, () -> mount(volume, MountOptions.defaults()), "names no Secret");
    assertThat(azure.requests()).isEmpty();
  }

  @Test
  void aTenantsSecretCannotChangeTheRecordedAccount() {
    Volume volume = source(Map.of()).attribute("storageAccount", "recorded").build();

    assertFails(ErrorKind.DENIED, () -> mount(volume, MountOptions.defaults()), "not recorded");
    assertThat(node.mountLog()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"password=hunter2", "PASS=hunter2", "credentials=/hunter2", "user=a%hunter2"})
  void aLoginAmongTheOptionsIsRefusedWithoutBeingQuoted(String option) {
    Volume volume = source(Map.of()).mountOptions(List.of(option)).build();

    assertThat(assertFails(ErrorKind.INVALID, () -> davit.validate(volume), "not allowed"))
        .message()
        .doesNotContain("hunter2");
    assertFails(ErrorKind.INVALID, () -> mount(volume, MountOptions.defaults()), "not allowed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "../x",
        "data/..",
        "-o",
        "data,ip=127.0.0.2",
        "data/a,b",
        "data/a\\b",
        "a\nb",
        "$(x)"
      })
  void aShareNameCannotBecomeAnOptionOrAnotherPath(String name) {
    assertFails(ErrorKind.INVALID, () -> source(Map.of("shareName", name)), "is not a");
    Volume volume = source(Map.of()).annotation("davit.io/set.server", name).build();
    assertFails(ErrorKind.INVALID, () -> davit.validate(volume), "host name");
  }

  @ParameterizedTest
  @CsvSource({
    "mount error(13): Permission denied, DENIED, Secret team/key",
    "mount error(13): Permission denied, DENIED, allowSharedKeyAccess",
    "mount error(2): No such file or directory, NOT_FOUND, no such share",
    "mount error(95): Operation not supported, UNSUPPORTED, vers",
    "mount error(115): Operation now in progress, UNAVAILABLE, port 445",
    "mount error: could not resolve address for x, UNAVAILABLE, its name",
    "mount error(22): Invalid argument, FAILED, Invalid argument"
  })
  void aFailedMountSaysWhy(String output, ErrorKind kind, String words) {
    node.onMount(
        call -> {
          throw FakeNode.mountFailure(call, output);
        });

    assertFails(kind, () -> mount(source(Map.of()).build(), MountOptions.defaults()), words);
  }

  private Volume.Builder source(Map<String, Object> changes) {
    Map<String, Object> fields = new HashMap<>(Map.of("shareName", "data", "secretName", "key"));
    fields.putAll(changes);
    return davit.readSource("azureFile", fields, "pv", "team").toBuilder();
  }

  private MountCall mount(Volume volume, MountOptions options) {
    davit.mount(volume, folder.resolve("target"), options);
    return node.mountLog().get(0);
  }
}

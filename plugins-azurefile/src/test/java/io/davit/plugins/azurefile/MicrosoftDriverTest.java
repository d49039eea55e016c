package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Secret;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.host.MountCall;
import io.davit.core.VolumeSpec;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Subscription;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Classes and volumes that were written for Microsoft's CSI driver. */
class MicrosoftDriverTest extends AzureTestBase {
  private static final String DRIVER = "file.csi.azure.com";
  private static final String PER_CLAIM = "${pvc.metadata.namespace}-${pvc.metadata.name}";

  @BeforeEach
  void addCredentials() {
    store.putSecret(
        ObjectRef.of("kube-system", "azure-cloud-provider"),
        azure.access(Way.RESOURCE_MANAGER).secretData());
    subscription.addAccount("acct", "Standard_LRS", Map.of());
    subscription.addShare("acct", "data", 1, Map.of("createdBy", DRIVER));
  }

  @Test
  void aClassMakesVolumesOfDavitsOwnDriverUnderItsShareName() {
    Volume volume =
        provision(
            spec("pvc-1", "team", "db")
                .parameter("shareName", PER_CLAIM)
                .parameter("protocol", "SMB"));

    assertThat(volume.driver()).isEqualTo("azurefile.davit.io");
    assertThat(mount(volume).source()).isEqualTo("//acct.file.stand-in.invalid/team-db");
    davit.delete(volume);
    assertThat(subscription.shares()).containsOnlyKeys("acct/data");
  }

  @Test
  void aClaimJoinsTheShareThatTheirDriverMadeForItAndNeverDeletesIt() {
    Volume volume =
        provision(
            spec("pvc-1", "team", "data")
                .parameter("shareName", "${pvc.metadata.name}")
                .parameter("folderName", "/in/${pv.metadata.name}/"));

    assertThat(mount(volume).source()).endsWith("/data/in/pvc-1");
    assertThat(davit.expand(volume, 2 * Sizes.GIB).sizeBytes()).isEqualTo(2 * Sizes.GIB);
    davit.delete(volume);
    assertThat(subscription.shares()).containsOnlyKeys("acct/data");
  }

  @Test
  void aTenantCannotNameAClaimIntoAnotherNamespacesShare() {
    Volume owner = provision(spec("pvc-1", "a-b", "c").parameter("shareName", PER_CLAIM));
    Subscription.Share before = share(owner);

    assertFails(
        ErrorKind.ALREADY_EXISTS,
        () -> provision(spec("pvc-2", "a", "b-c").parameter("shareName", PER_CLAIM).size("5Gi")),
        "another namespace");

    assertThat(share(owner)).isEqualTo(before);
    assertThat(shareName(provision(spec("pvc-3", "a-b", "c").parameter("shareName", PER_CLAIM))))
        .isEqualTo("a-b-c");
  }

  @Test
  void aShareThatATenantHasNamedIsNotJoinedByAClassThatWantsTheName() {
    Volume tenants = provision(spec("pvc-1", "shared", "logs").parameter("shareName", PER_CLAIM));
    Subscription.Share before = share(tenants);

    assertFails(
        ErrorKind.ALREADY_EXISTS,
        () -> provision(spec("pvc-2", "team", "logs").parameter("shareName", "shared-logs")),
        "another namespace or class");

    assertThat(share(tenants)).isEqualTo(before);
  }

  @Test
  void aClaimThatMakesNoValidShareNameIsRefusedAndCanBeAbandoned() {
    VolumeSpec dotted = spec("pvc-1", "team", "a.b").parameter("shareName", PER_CLAIM).build();
    VolumeSpec unclaimed =
        VolumeSpec.builder("pvc-2", DRIVER).parameter("shareName", PER_CLAIM).build();

    assertFails(
        ErrorKind.INVALID, () -> davit.provision(dotted), "parameter shareName", "team-a.b");
    assertFails(ErrorKind.INVALID, () -> davit.provision(unclaimed), "no claim");

    davit.abandon(dotted);
    assertThat(azure.requests()).isEmpty();
  }

  @Test
  void aParameterThatDavitLacksIsNotTakenForATypo() {
    for (String name : MicrosoftDriver.LACKED_PARAMETERS) {
      String written = name.toLowerCase(Locale.ROOT);
      assertThat(assertFails(ErrorKind.INVALID, () -> davit.validate(DRIVER, Map.of(written, "x"))))
          .hasMessage("Davit's azurefile plugin lacks the parameter " + written);
      davit.validate(DRIVER, Map.of(name, ""));
    }
    assertFails(
        ErrorKind.INVALID,
        () -> davit.validate(DRIVER, Map.of("vnetName", "a", "subnetName", "b", "skuNane", "c")),
        "lacks the parameters subnetName, vnetName",
        "did you mean \"skuName\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          cluster#acct#data              |                                        | default/azure-storage-account-acct-secret | data
          cluster#acct#data##uuid#keys   | shareName=${pvc.metadata.name}         | keys/azure-storage-account-acct-secret    | data
          '#acct#data#pv-name#keys'      |                                        | keys/azure-storage-account-acct-secret    | data
          cluster#acct#data###keys       | secretnamespace=team secretName=own    | team/own                                  | data
          cluster#other#other            | STORAGEACCOUNT=acct sharename=data     | default/azure-storage-account-acct-secret | data
          {group}#{account}#{share}      | shareName=data secretName=own          | default/own                               | data
          cluster#acct#data              | folderName=/${pvc.metadata.namespace}/ csi.storage.k8s.io/pvc/namespace=team | team/azure-storage-account-acct-secret | data/team
          cluster#acct#data              | networkEndpointType=privateEndpoint mountWithManagedIdentity=false | default/azure-storage-account-acct-secret | data
          """)
  void aVolumeIsReadFromItsHandleAndAttributes(
      String handle, String attributes, String secret, String path) {
    Volume volume = volume(handle, attributes);
    assertFails(ErrorKind.UNAVAILABLE, () -> mount(volume), secret);
    Secret key = Secret.of(subscription.key("acct"));
    store.putSecret(ObjectRef.parse(secret), AccountKey.of("acct", key).data());

    MountCall call = mount(volume);

    assertThat(call.source()).isEqualTo("//acct.file.core.windows.net/" + path);
    assertThat(call.environment()).containsValue(key);
    assertThat(azure.requests()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "cluster#acct#data, protocol=nfs, UNSUPPORTED, Davit lacks protocol=nfs",
    "cluster#acct#data, fstype=ext4, UNSUPPORTED, Davit lacks fsType=ext4",
    "cluster#acct#data, mountWithManagedIdentity=true, UNSUPPORTED, lacks mountWithManagedIdentity",
    "cluster#acct#data#disk.vhd, , UNSUPPORTED, diskName",
    "cluster#acct#data, folderName=.., INVALID, not a folder",
    "any-text, , INVALID, needs the attribute shareName"
  })
  void aVolumeThatDavitCannotMountIsRefusedByName(
      String handle, String attributes, ErrorKind kind, String words) {
    assertFails(kind, () -> davit.validate(volume(handle, attributes)), words);
  }

  @Test
  void theirShareIsFoundAndGrownButNeverDeleted() {
    Volume volume = volume("cluster#acct#data###team#" + AzureStandIn.SUBSCRIPTION, null);

    assertThat(davit.exists(volume)).isTrue();
    davit.expand(volume, 3 * Sizes.GIB);
    davit.delete(volume);

    assertThat(subscription.shares().values())
        .containsExactly(new Subscription.Share("data", 3, Map.of("createdBy", DRIVER), 0));
    assertThat(notices).singleElement().asString().contains("did not create it");
  }

  @Test
  void aHandleMayBeLongerThanOneOfDavitsOwn() {
    String handle = "g".repeat(90) + "#acct#data##pvc-0a1b2c3d-0000-4000-8000-0123456789ab#team";
    store.putSecret(
        ObjectRef.of("team", "azure-storage-account-acct-secret"),
        AccountKey.of("acct", Secret.of(subscription.key("acct"))).data());

    assertThat(mount(volume(handle, null)).source()).endsWith("/data");
    assertFails(
        ErrorKind.INVALID,
        () -> Volume.builder("azurefile.davit.io").handle(handle).build(),
        "128");
  }

  private static VolumeSpec.Builder spec(String volume, String namespace, String claim) {
    return VolumeSpec.builder(volume, DRIVER)
        .size("1Gi")
        .claim(ObjectRef.of(namespace, claim))
        .parameter("storageAccount", "acct");
  }

  private static Volume volume(String handle, @Nullable String attributes) {
    Volume.Builder volume = Volume.builder(DRIVER).name("pv").handle(handle).fsType("ext4");
    Stream.ofNullable(attributes)
        .flatMap(text -> Stream.of(text.split(" ")))
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> volume.attribute(pair[0], pair[1]));
    return volume.build();
  }

  private MountCall mount(Volume volume) {
    davit.mount(volume, folder.resolve("target"));
    davit.unmount(folder.resolve("target"));
    return node.mountLog().get(0);
  }
}

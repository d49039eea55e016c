package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ObjectRef;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.host.MountCall;
import io.davit.standin.azure.Access;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Subscription;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Volumes as release 0.1.0 stores them. Never edit a sample: a new format gets one of its own. */
class StoredVolumesTest extends AzureTestBase {
  private static final String SHARE = "af2bdbe1aa9b-dynamic-data";
  private static final ObjectRef MOUNT_SECRET =
      ObjectRef.of("team", "azure-storage-account-handmade-secret");

  private static final Map<String, String> MARKS =
      Map.of("davit_v1_creator", "af2bdbe1aa9b", "davit_v1_user_a5904487491289d3", "af2bdbe1aa9b");

  private static final Volume BY_RESOURCE_MANAGER =
      Volume.builder("azurefile.davit.io")
          .handle("v1:handmade:af2bdbe1aa9b-dynamic-data:a5904487491289d3")
          .attribute("storageAccount", "handmade")
          .attribute("shareName", "af2bdbe1aa9b-dynamic-data")
          .attribute("server", "127.0.0.1")
          .attribute("deleteSnapshots", "true")
          .attribute("skuName", "Standard_LRS")
          .attribute("subscriptionId", "7e4a47f0-0000-4000-8000-000000000002")
          .attribute("resourceGroup", "cluster")
          .build();

  private static final Volume BY_ACCOUNT_KEY =
      Volume.builder("azurefile.davit.io")
          .handle("v1:handmade:af2bdbe1aa9b-dynamic-data:a5904487491289d3")
          .attribute("storageAccount", "handmade")
          .attribute("shareName", "af2bdbe1aa9b-dynamic-data")
          .attribute("server", "127.0.0.1")
          .attribute("deleteSnapshots", "true")
          .attribute("fileEndpoint", "https://127.0.0.1:8443")
          .build();

  @BeforeEach
  void addAccount() {
    restart(builder -> builder.installation("sample"));
    subscription.addAccount("handmade", "Standard_LRS", Map.of());
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aVolumeIsMountedGrownAndDeleted(Way way) {
    subscription.addShare("handmade", SHARE, 1, MARKS);
    subscription.addSnapshot("handmade", SHARE);
    Volume volume = sample(way);

    davit.mount(volume, folder.resolve("target"));
    davit.unmount(folder.resolve("target"));
    MountCall call = node.mountLog().get(0);
    assertThat(call.source()).isEqualTo("//127.0.0.1/" + SHARE);
    assertThat(call.options()).contains("username=handmade");
    assertThat(call.environment()).containsValue(Secret.of(subscription.key("handmade")));

    davit.expand(volume, 3 * Sizes.GIB);
    assertThat(subscription.shares().values())
        .containsExactly(new Subscription.Share(SHARE, 3, MARKS, 1));

    davit.delete(volume);
    assertThat(subscription.shares()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aShareWhoseUsersAreUncountedOutlivesTheLastKnownOne(Way way) {
    Map<String, String> marks = new HashMap<>(MARKS);
    marks.put("davit_v1_uncounted", "true");
    subscription.addShare("handmade", SHARE, 1, marks);

    davit.delete(sample(way));

    assertThat(subscription.shares().values())
        .extracting(Subscription.Share::metadata)
        .containsExactly(Map.of("davit_v1_creator", "af2bdbe1aa9b", "davit_v1_uncounted", "true"));
  }

  /** A reader passes over a name that it does not know, so a renamed default shows only here. */
  @ParameterizedTest
  @EnumSource(Way.class)
  void newVolumesAreWrittenAsTheSamplesAre(Way way) {
    Map<String, String> parameters = new HashMap<>(azure.access(way).parameters());
    parameters.keySet().removeIf(name -> name.equals("fileEndpoint") && way != Way.ACCOUNT_KEY);
    store.putSecret(azure.access(way).secretRef(), azure.access(way).secretData());
    Volume made =
        provision(
            bareClaim("data")
                .parameters(parameters)
                .parameter("storageAccount", "handmade")
                .parameter("deleteSnapshots", "true"));

    assertThat(made.handle()).isEqualTo(sample(way).handle());
    assertThat(made.attributes()).isEqualTo(sample(way).attributes());
    assertThat(made.secretRef(SecretUse.MOUNT)).contains(MOUNT_SECRET);
    assertThat(share(made).metadata()).isEqualTo(MARKS);
  }

  /** Adds what differs in each run: the stand-in's port, and the Secrets with its keys. */
  private Volume sample(Way way) {
    Access access = azure.access(way);
    store.putSecret(access.secretRef(), access.secretData());
    store.putSecret(
        MOUNT_SECRET,
        SecretData.ofText(
            Map.of(
                "azurestorageaccountname",
                "handmade",
                "azurestorageaccountkey",
                subscription.key("handmade"))));
    Volume.Builder volume =
        way == Way.RESOURCE_MANAGER
            ? BY_RESOURCE_MANAGER.toBuilder()
            : BY_ACCOUNT_KEY.toBuilder().attribute("fileEndpoint", azure.address().toString());
    return volume
        .secretRef(SecretUse.PROVISION, access.secretRef())
        .secretRef(SecretUse.MOUNT, MOUNT_SECRET)
        .build();
  }
}

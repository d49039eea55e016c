package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Attacher;
import io.davit.api.ErrorKind;
import io.davit.api.Expander;
import io.davit.api.PluginInfo;
import io.davit.api.Provisioner;
import io.davit.api.StoragePlugin;
import io.davit.api.host.Host;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.audit.ClusterInventory;
import io.davit.core.internal.audit.Inventory;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.loading.OtherDrivers;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * A cluster with the classes and volumes of Microsoft's driver, whose name a plugin has as an
 * alias.
 */
class OtherDriverTest extends ControllerFixture {
  private static final String THEIRS = OtherDrivers.AZURE_FILES;

  /** The scripted plugin, under that alias. */
  public static final class StandsIn implements StoragePlugin {
    private final ScriptedPlugin plugin;

    @Inject
    StandsIn(Host host) {
      plugin = new ScriptedPlugin(host);
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("scripted")
          .aliases(THEIRS)
          .parameters(plugin.info().parameters())
          .build();
    }

    @Override
    public Optional<Provisioner> provisioner() {
      return plugin.provisioner();
    }

    @Override
    public Optional<Expander> expander() {
      return plugin.expander();
    }

    @Override
    public Optional<Attacher> attacher() {
      return plugin.attacher();
    }
  }

  @Override
  DavitBuilder runtime() {
    return Davit.builder().home(home).localPlugin(false).plugin(StandsIn.class);
  }

  @BeforeEach
  void addTheirObjects() {
    storageClass("theirs", "{'provisioner':'%s','allowVolumeExpansion':true}".formatted(THEIRS));
    addVolume("released", "Released");
    addVolume("growing", "Bound");
    claim("growing", "theirs");
    patch(
        ApiResource.CLAIM,
        "growing",
        """
        {'spec':{'volumeName':'growing','resources':{'requests':{'storage':'2Gi'}}},
         'status':{'phase':'Bound','capacity':{'storage':'1Gi'}}}
        """);
    create(
        ApiResource.ATTACHMENT,
        "attached",
        "{'spec':{'attacher':'%s','nodeName':'node1','source':{'persistentVolumeName':'growing'}}}"
            .formatted(THEIRS));
  }

  @Test
  void withoutATakeOverNothingOfTheirsIsTouchedThoughTheirDriverIsAbsent() {
    theirClaim();
    List<ObjectNode> before = theirObjects();
    start();

    provisioned(claim("ours", "fast"));

    remains(() -> assertThat(theirObjects()).isEqualTo(before));
    assertThat(backEnd.volumes).hasSize(1);
    assertThat(backEnd.calls).containsOnly("provision", "provisioned");
  }

  @Test
  void aTakeOverWaitsUntilTheirDriverHasGoneAndThenServesOnlyNewClaims() {
    create(ApiResource.CSI_DRIVER, THEIRS, "{}");
    String volume = theirClaim();
    List<ObjectNode> before = theirObjects();
    start(THEIRS);
    awaitEvent("TakeOverIdle: .*CSIDriver file.csi.azure.com exists.*");
    assertThat(backEnd.calls).isEmpty();

    admin.delete(ApiResource.CSI_DRIVER, "", THEIRS);

    assertThat(provisioned(volume).at("/spec/csi/driver").asText())
        .isEqualTo(ScriptedPlugin.DRIVER);
    remains(() -> assertThat(theirObjects()).isEqualTo(before));
    assertThat(backEnd.calls).containsOnly("provision", "provisioned");
  }

  @Test
  void anUnfinishedVolumeIsAbandonedWhenTheirDriverArrives() {
    start(THEIRS);
    String volume = unfinishedVolume();

    create(ApiResource.CSI_DRIVER, THEIRS, "{}");

    awaitEvent("TakeOverIdle: .*CSIDriver file.csi.azure.com exists.*");
    awaitAbandoned(volume);
  }

  @Test
  void anUnfinishedVolumeIsAbandonedWhenTheTakeOverIsTurnedOff() {
    Supervisor first = start(THEIRS);
    String volume = unfinishedVolume();
    first.close();
    backEnd.script.clear();

    start();

    awaitAbandoned(volume);
  }

  /** Returns the name of a volume that the back end has made, though every try fails. */
  private String unfinishedVolume() {
    backEnd.fail("provisioned", ErrorKind.UNAVAILABLE);
    String volume = theirClaim();
    awaitCalls("provisioned", 1);
    return volume;
  }

  private void awaitAbandoned(String volume) {
    eventually(() -> assertThat(intents()).isEmpty());
    assertThat(backEnd.volumes).isEmpty();
    assertThat(admin.find(ApiResource.VOLUME, "", volume)).isEmpty();
  }

  @Test
  void anAuditLeavesTheirClassesAndVolumesOut() {
    try (Davit davit = runtime().installation(admin.installation()).build()) {
      Inventory inventory = new ClusterInventory(admin, davit, "").get();

      assertThat(inventory.volumes()).isEmpty();
      assertThat(inventory.places())
          .map(VolumeSpec::className)
          .containsExactly(Optional.of("fast"));
    }
  }

  private String theirClaim() {
    return claim(
        "new", "theirs", claim -> claim.withObject("/metadata/annotations").put(HAND_OFF, THEIRS));
  }

  private void addVolume(String name, String phase) {
    create(
        ApiResource.VOLUME,
        name,
        """
        {'spec':{'storageClassName':'theirs','capacity':{'storage':'1Gi'},'accessModes':['ReadWriteOnce'],
          'persistentVolumeReclaimPolicy':'Delete','claimRef':{'namespace':'team','name':'%1$s'},
          'csi':{'driver':'%2$s','volumeHandle':'group#account#%1$s'}},'status':{'phase':'%3$s'}}
        """
            .formatted(name, THEIRS, phase));
    patch(
        ApiResource.VOLUME,
        name,
        "{'metadata':{'annotations':{'pv.kubernetes.io/provisioned-by':'%s'}}}".formatted(THEIRS));
  }

  private List<ObjectNode> theirObjects() {
    return List.of(
        get(ApiResource.VOLUME, "released"),
        get(ApiResource.VOLUME, "growing"),
        get(ApiResource.CLAIM, "growing"),
        get(ApiResource.ATTACHMENT, "attached"));
  }
}

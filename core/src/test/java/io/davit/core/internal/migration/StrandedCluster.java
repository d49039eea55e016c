package io.davit.core.internal.migration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.AdoptRequest;
import io.davit.api.ErrorKind;
import io.davit.api.FsGroupPolicy;
import io.davit.api.InTreeSource;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionResult;
import io.davit.api.SourceReader;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.kubernetes.MigrationReport;
import io.davit.core.kubernetes.VolumePlan;
import java.net.URL;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A fake cluster with in-tree objects, and a runtime whose plugin can adopt them. */
public abstract class StrandedCluster {
  static final String OWN = "davit-system";
  static final String DRIVER = "share.davit.io";
  static final String IN_TREE = "kubernetes.io/glusterfs";
  static final String VOLUME = volumeName("data");
  static final String CLAIM = "shop/data";

  private static Davit shared;

  FakeCluster cluster = new FakeCluster();
  MigrationOptions options = MigrationOptions.DEFAULTS;
  Duration patience = Duration.ofSeconds(30);

  /** Adopts any source whose Endpoints are called {@code servers}. */
  public static final class SharePlugin implements StoragePlugin, SourceReader {
    private static final Parameter<String> URL = Parameter.text("resturl").required();

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("share")
          .aliases(IN_TREE)
          .accessModes(AccessMode.READ_WRITE_ONCE, AccessMode.READ_WRITE_MANY)
          .fsGroupPolicy(FsGroupPolicy.NONE)
          .parameters(URL, Parameter.secret("restuserkey"))
          .build();
    }

    @Override
    public String field() {
      return "glusterfs";
    }

    @Override
    public void read(InTreeSource source, Volume.Builder volume) {
      volume
          .handle("v1:" + source.volumeName())
          .attribute("endpoints", source.namespace() + "/" + source.requiredText("endpoints"))
          .attribute("path", source.requiredText("path"))
          .readOnly(source.flag("readOnly"));
    }

    @Override
    public ProvisionResult adopt(AdoptRequest request) {
      Volume volume = request.volume();
      String endpoints = volume.requiredAttribute("endpoints");
      if (!endpoints.endsWith("/servers")) {
        throw ErrorKind.NOT_FOUND.error("there is no Endpoints %s", endpoints);
      }
      ProvisionResult.Builder result =
          ProvisionResult.builder(volume.handle(), volume.sizeBytes())
              .attribute("path", volume.requiredAttribute("path"));
      request
          .parameters()
          .ifPresentOrElse(
              given -> result.attribute("resturl", given.get(URL)),
              () -> request.notice("it can only be mounted"));
      return result.build();
    }
  }

  @BeforeAll
  static void startRuntime(@TempDir Path home) {
    shared = Davit.builder().home(home).plugin(SharePlugin.class).installation("test").build();
  }

  @AfterAll
  static void stopRuntime() {
    shared.close();
  }

  @BeforeEach
  void addClassAndDriver() {
    cluster.add(
        ApiResource.CLASS,
        json(
            """
            {'kind': 'StorageClass', 'provisioner': 'kubernetes.io/glusterfs',
             'metadata': {'name': 'fast',
               'annotations': {'storageclass.kubernetes.io/is-default-class': 'true'}},
             'allowVolumeExpansion': true, 'parameters': {'resturl': 'http://heketi.test'}}
            """));
    cluster.add(ApiResource.CSI_DRIVER, ApiResource.CSI_DRIVER.object("", DRIVER));
  }

  /** Returns a name such as the provisioner gives, which sorts as the claims' names do. */
  static String volumeName(String claim) {
    return "pvc-"
        + HexFormat.of().formatHex(claim.getBytes(UTF_8), 0, 4)
        + "-0000-4000-8000-000000000000";
  }

  static String installationId() {
    return shared.installationId();
  }

  static ObjectNode json(String text, Object... arguments) {
    return Json.parse(text.formatted(arguments).replace('\'', '"'));
  }

  /** Returns a volume as the in-tree provisioner writes it, for the claim shop/NAME. */
  static ObjectNode provisioned(String name) {
    return json(
        """
        {'apiVersion': 'v1', 'kind': 'PersistentVolume',
         'metadata': {'name': '%2$s', 'labels': {'tier': 'gold'},
           'finalizers': ['backup.example/hold'],
           'annotations': {'pv.kubernetes.io/provisioned-by': 'kubernetes.io/glusterfs',
             'pv.beta.kubernetes.io/gid': '2000', 'gluster.kubernetes.io/heketi-volume-id': 'abc'}},
         'spec': {'capacity': {'storage': '2Gi'}, 'accessModes': ['ReadWriteMany'],
           'claimRef': {'namespace': 'shop', 'name': '%1$s', 'uid': 'claim-%1$s'},
           'glusterfs': {'endpoints': 'servers', 'path': 'vol_%1$s'},
           'mountOptions': ['log-level=WARNING'], 'persistentVolumeReclaimPolicy': 'Delete',
           'storageClassName': 'fast', 'volumeMode': 'Filesystem'}}
        """,
        name, volumeName(name));
  }

  static ObjectNode claim(String name) {
    return json(
        """
        {'metadata': {'namespace': 'shop', 'name': '%1$s', 'uid': 'claim-%1$s'},
         'spec': {'volumeName': '%2$s'}}
        """,
        name, volumeName(name));
  }

  void addBound(String name) {
    addBound(name, volume -> {});
  }

  void addBound(String name, Consumer<ObjectNode> change) {
    ObjectNode volume = provisioned(name);
    change.accept(volume);
    cluster.add(ApiResource.CLAIM, claim(name));
    cluster.add(ApiResource.VOLUME, volume);
    cluster.edit(ApiResource.CLAIM, "shop/" + name, unchanged -> {});
  }

  Migrator migration() {
    return new Migrator(cluster, shared, OWN, options, patience);
  }

  MigrationReport plan() {
    return migration().plan().report();
  }

  MigrationReport apply() {
    return migration().plan().apply();
  }

  MigrationReport rollBack() {
    return migration().planRollback().apply();
  }

  static MigrationOptions forced() {
    return new MigrationOptions(Set.of(), Set.of(), Set.of(), true, false, false);
  }

  static VolumePlan only(MigrationReport report) {
    assertThat(report.volumes()).hasSize(1);
    return report.volumes().get(0);
  }

  VolumeObject volume(String name) {
    return new VolumeObject(cluster.get(ApiResource.VOLUME, volumeName(name)));
  }

  String claimPhase() {
    return new ClaimObject(cluster.get(ApiResource.CLAIM, CLAIM)).phase();
  }
}

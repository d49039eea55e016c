package io.davit.lab.azure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.csi.CsiServer;
import io.davit.csi.wire.NodeServiceCapability;
import io.davit.lab.support.Archive;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.Guest;
import io.davit.lab.support.GuestJvm;
import io.davit.lab.support.Samba;
import io.davit.lab.support.Shell;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The shipped jar in the guest, with the kernel's SMB client and Samba behind the stand-in. */
class AzureFilesTest {
  private static AzureStandIn azure;

  @BeforeAll
  static void start() {
    azure = Samba.startAzure();
    String address = azure.address().toString();
    GuestJvm.run(() -> InGuest.openClaims(address));
  }

  @AfterAll
  static void stop() {
    azure.close();
  }

  @AfterEach
  void nothingIsLeft() {
    assertThat(Guest.bash("cat /proc/mounts")).doesNotContain("cifs");
    assertThat(azure.subscription().shares()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aClaimIsProvisionedMountedWrittenGrownAndDeleted(Way way) {
    String name = way.name().toLowerCase(Locale.ROOT).replace('_', '-');
    String target = "/run/" + name;
    String manifests =
        azure.access(way).manifests(name)
            + """
            ---
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: {namespace: team, name: %1$s}
            spec:
              storageClassName: %1$s
              accessModes: [ReadWriteMany]
              resources: {requests: {storage: 1Gi}}
            """
                .formatted(name);

    GuestJvm.run(
        () -> {
          InGuest.claims().apply(Manifests.parse(manifests));
          InGuest.claims()
              .mount(
                  ObjectRef.of("team", name),
                  Path.of(target),
                  MountOptions.defaults().withFsGroup(2000));
        });
    String share = azure.subscription().shares().firstKey();
    assertThat(Guest.bash("findmnt -no FSTYPE,OPTIONS " + target))
        .startsWith("cifs")
        .contains("vers=3.1.1", "gid=2000", "actimeo=30", "mfsymlinks");
    Guest.bash(
        "cd %s; setpriv --reuid 1234 --regid 2000 --clear-groups sh -c 'echo kept >file; ln -s file link'"
            .formatted(target));
    assertThat(Samba.exec("cat", share + "/file").ok()).isEqualTo("kept\n");
    assertThat(size(target)).isEqualTo(Sizes.GIB);

    GuestJvm.run(() -> InGuest.claims().expand(ObjectRef.of("team", name), 3 * Sizes.GIB));
    assertThat(size(target)).isEqualTo(3 * Sizes.GIB);
    assertThat(Guest.bash("cat " + target + "/link")).isEqualTo("kept");

    Guest.bash("head -c 1M /dev/urandom >%1$s/data; sync %1$s/data".formatted(target));
    long du = Long.parseLong(Guest.bash("du -sB1 " + target + " | cut -f1"));

    GuestJvm.run(
        () -> {
          Davit runtime = InGuest.claims().runtime();
          Volume volume = runtime.node().staged().get(0).volume();
          assertThat(runtime.usedBytes(volume).orElseThrow())
              .as("mounted")
              .isCloseTo(du, withinPercentage(5));
          runtime.unmount(Path.of(target));
          assertThat(runtime.usedBytes(volume).orElseThrow())
              .as("by Azure")
              .isCloseTo(du, withinPercentage(5));
          InGuest.claims().deleteClaim(ObjectRef.of("team", name));
        });
    Samba.exec("test", "-e", share).failed(1);
  }

  /** The clone has the other way to Azure than its source, so it crosses accounts. */
  @Test
  void aRestoreAndACloneHoldWhatWasWrittenThroughAMount() {
    String classes =
        azure.access(Way.ACCOUNT_KEY).manifests("keyed")
            + "---\n"
            + azure.access(Way.RESOURCE_MANAGER).manifests("managed");
    GuestJvm.run(() -> InGuest.claims().apply(Manifests.parse(classes)));
    mountNewClaim("source", "keyed", "null");
    Guest.bash(
        """
        cd /run/source; mkdir -p 'a b/c#%' empty; head -c 300000 /dev/urandom >'a b/c#%/data'
        echo first >note; ln -s note link; sync
        touch -d 2020-02-02 'a b/c#%/data' note; touch -d 2021-03-03 'a b/c#%' 'a b' empty
        """);
    String first = describe("source");
    GuestJvm.run(
        () ->
            InGuest.claims()
                .apply(
                    Manifests.parse(
                        """
                        apiVersion: snapshot.storage.k8s.io/v1
                        kind: VolumeSnapshot
                        metadata: {namespace: team, name: first}
                        spec: {source: {persistentVolumeClaimName: source}}
                        """)));
    Guest.bash("cd /run/source; echo second >note; touch -d 2022-04-04 note; sync");

    mountNewClaim(
        "restored",
        "keyed",
        "{apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: first}");
    mountNewClaim("cloned", "managed", "{kind: PersistentVolumeClaim, name: source}");

    assertThat(describe("restored")).isEqualTo(first).contains("2021-03-03", "first");
    assertThat(describe("cloned")).isEqualTo(describe("source")).contains("second");
    assertThat(azure.subscription().snapshots()).hasSize(1);
    GuestJvm.run(
        () -> {
          InGuest.claims().snapshots().delete(ObjectRef.of("team", "first"));
          for (String name : List.of("source", "restored", "cloned")) {
            InGuest.claims().runtime().unmount(Path.of("/run", name));
            InGuest.claims().deleteClaim(ObjectRef.of("team", name));
          }
        });
  }

  private static void mountNewClaim(String name, String className, String dataSource) {
    String claim =
        """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {namespace: team, name: %s}
        spec:
          storageClassName: %s
          accessModes: [ReadWriteMany]
          resources: {requests: {storage: 1Gi}}
          dataSource: %s
        """
            .formatted(name, className, dataSource);
    GuestJvm.run(
        () -> {
          InGuest.claims().apply(Manifests.parse(claim));
          InGuest.claims()
              .mount(ObjectRef.of("team", name), Path.of("/run", name), MountOptions.defaults());
        });
  }

  /** Returns the names, days and bytes of a mounted claim's files. */
  private static String describe(String claim) {
    return Guest.bash(
        "cd /run/"
            + claim
            + "; find . -mindepth 1 -printf '%p %y %TY-%Tm-%Td\\n' | sort; sha256sum a*/c*/data; cat link");
  }

  @Test
  void anInTreeVolumeMountsOnceItsKeyIsRightAndTheKeyIsInNoArgumentList() {
    azure.subscription().addAccount("older", "Standard_LRS", Map.of());
    azure.subscription().addShare("older", "data", 1);
    Samba.exec("sh", "-c", "mkdir older/data/sub; echo old >older/data/sub/file").ok();
    String stale = azure.subscription().key("older");
    String key = azure.subscription().rotateKey("older");
    // Notes the helper's arguments, as anyone on the machine could.
    Guest.bash(
        """
        cp /sbin/mount.cifs /run/mount.cifs.real; rm /sbin/mount.cifs
        printf '#!/bin/sh\\ncat /proc/$PPID/cmdline /proc/$$/cmdline >>/run/arguments\\nexec /usr/local/bin/mount.cifs "$@"\\n' >/sbin/mount.cifs
        mkdir -p /usr/local/bin; mv /run/mount.cifs.real /usr/local/bin/mount.cifs; chmod +x /sbin/mount.cifs
        """);

    assertThat(applyAndMount(stale).failed(1))
        .contains("refused the login", "default/older-key")
        .doesNotContain(stale);
    applyAndMount(key).ok();

    assertThat(Guest.bash("cat /run/volumes/old/file")).isEqualTo("old");
    assertThat(Guest.run("touch /run/volumes/old/new").failed(1)).contains("Read-only");
    assertThat(Guest.bash("tr '\\0' ' ' </run/arguments; grep -rh '' /run/cli --include '*.json'"))
        .contains("username=older")
        .doesNotContain(key, stale);
    GuestJvm.davit("/run/cli", "", "unmount", "/run/volumes/old").ok();
    azure.subscription().removeAccount("older");
  }

  private static Shell.Result applyAndMount(String key) {
    String manifests =
        """
        apiVersion: v1
        kind: Secret
        metadata: {name: older-key}
        stringData: {azurestorageaccountname: older, azurestorageaccountkey: "%s"}
        ---
        apiVersion: v1
        kind: PersistentVolume
        metadata:
          name: old
          annotations: {davit.io/set.server: 10.78.0.1}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadOnlyMany]
          azureFile: {secretName: older-key, shareName: data/sub, readOnly: true}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: old}
        spec:
          storageClassName: ""
          accessModes: [ReadOnlyMany]
          resources: {requests: {storage: 1Gi}}
        """
            .formatted(key);
    return GuestJvm.davit("/run/cli", manifests, "apply", "-f", "-", "--mount", "/run/volumes");
  }

  @Test
  void aVolumeOfMicrosoftsDriverMountsUnlessItAsksForAnOlderSmb() {
    azure.subscription().addAccount("theirs", "Standard_LRS", Map.of());
    azure.subscription().addShare("theirs", "pvc-1", 1);
    Samba.exec("sh", "-c", "echo kept >theirs/pvc-1/file").ok();

    assertThat(applyTheirs("vers=3.0").failed(1)).contains("remove the mount option vers");
    applyTheirs("nobrl").ok();

    assertThat(Guest.bash("cd /run/volumes/theirs; cat file; findmnt -no OPTIONS ."))
        .contains("kept", "vers=3.1.1");
    GuestJvm.davit("/run/theirs", "", "unmount", "/run/volumes/theirs").ok();
    assertThat(GuestJvm.davit("/run/theirs", "", "delete", "claim", "theirs").ok())
        .contains("its data is kept");
    azure.subscription().removeAccount("theirs");
  }

  private static Shell.Result applyTheirs(String mountOption) {
    String manifests =
        """
        apiVersion: v1
        kind: Secret
        metadata: {namespace: keys, name: azure-storage-account-theirs-secret}
        stringData: {azurestorageaccountname: theirs, azurestorageaccountkey: "%s"}
        ---
        apiVersion: v1
        kind: PersistentVolume
        metadata:
          name: pvc-1
          annotations: {pv.kubernetes.io/provisioned-by: file.csi.azure.com}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteMany]
          persistentVolumeReclaimPolicy: Delete
          mountOptions: [%s]
          csi:
            driver: file.csi.azure.com
            volumeHandle: "%s#theirs#pvc-1##pvc-0a1b2c3d-0000-4000-8000-0123456789ab#keys"
            volumeAttributes: {server: 10.78.0.1, skuname: Standard_LRS}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: theirs}
        spec:
          storageClassName: ""
          accessModes: [ReadWriteMany]
          resources: {requests: {storage: 1Gi}}
        """
            .formatted(azure.subscription().key("theirs"), mountOption, "long-group".repeat(8));
    return GuestJvm.davit("/run/theirs", manifests, "apply", "-f", "-", "--mount", "/run/volumes");
  }

  @Test
  void aCsiClientTakesAVolumeThroughItsLifeCycle() {
    String address = azure.address().toString();
    Path socket = Archive.labState("azure-csi.sock");
    Path staging = Path.of("/run/csi/staging");
    Path writer = Path.of("/run/csi/writer");
    Path reader = Path.of("/run/csi/reader");
    Guest.bash("mkdir -p " + staging);
    GuestJvm.run(
        () ->
            CsiServer.start(
                Claims.open(InGuest.builder("/run/csi/home", address)),
                "azurefile",
                Path.of("/run/csi/csi.sock")));
    String guest = Archive.ROOT.resolve("lab/servers/guest.sh").toString();
    Shell.run(guest, "forward", socket.toString(), "/run/csi/csi.sock").ok();

    try (CsiClient client = new CsiClient(socket).awaitReady()) {
      assertThat(client.nodeCapabilities()).contains(NodeServiceCapability.Type.VOLUME_MOUNT_GROUP);
      CsiClient.Handle volume =
          client.create(
              "pvc-csi",
              Sizes.GIB,
              CsiClient.withGroup(CsiClient.fileSystem("", "file_mode=0660"), "3000"),
              Map.of("server", "10.78.0.1", "skuName", "PremiumV2_LRS"),
              azure.access(Way.RESOURCE_MANAGER).secret());
      assertThat(volume.volume().getCapacityBytes()).isEqualTo(32 * Sizes.GIB);
      assertThat(client.listedIds()).containsExactly(volume.id());

      volume.stage(staging);
      volume.publish(staging, writer, false);
      volume.publish(staging, reader, true);
      Guest.bash("echo shared >" + writer + "/file");
      assertThat(Guest.bash("cd " + reader + "; cat file; stat -c '%g %a' file"))
          .isEqualTo("shared\n3000 660");
      assertThat(Guest.run("touch " + reader + "/new").failed(1)).contains("Read-only");

      assertThat(volume.expand(40 * Sizes.GIB).getNodeExpansionRequired()).isFalse();
      assertThat(volume.stats(writer).getUsage(0).getTotal()).isEqualTo(40 * Sizes.GIB);

      volume.unpublish(writer);
      volume.unpublish(reader);
      volume.unstage(staging);
      volume.delete();
      assertThat(client.listedIds()).isEmpty();
    }
  }

  private static long size(String path) {
    return Long.parseLong(Guest.bash("df -B1 --output=size " + path + " | tail -1"));
  }
}

package io.davit.plugins.iscsi;

import io.davit.api.AccessMode;
import io.davit.api.Attacher;
import io.davit.api.CapacityReporter;
import io.davit.api.Cloner;
import io.davit.api.Expander;
import io.davit.api.FsGroupPolicy;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.NodeExpander;
import io.davit.api.PathKeeper;
import io.davit.api.PluginInfo;
import io.davit.api.Provisioner;
import io.davit.api.Restorer;
import io.davit.api.SnapshotLister;
import io.davit.api.Snapshotter;
import io.davit.api.SourceReader;
import io.davit.api.StoragePlugin;
import io.davit.api.UsageReporter;
import io.davit.api.VolumeMode;
import io.davit.plugins.iscsi.node.Initiator;
import io.davit.plugins.iscsi.pool.ClassSettings;
import io.davit.plugins.iscsi.pool.Copying;
import io.davit.plugins.iscsi.pool.Fencing;
import io.davit.plugins.iscsi.pool.Measuring;
import io.davit.plugins.iscsi.pool.Provisioning;
import io.davit.plugins.iscsi.pool.Snapshotting;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;

/** Joins the node's side, open-iscsi, to the target host's side, LIO or tgt. */
public final class IscsiPlugin implements StoragePlugin {
  private final Initiator initiator;
  private final Provisioning provisioning;
  private final Fencing fencing;
  private final Snapshotting snapshotting;
  private final Copying copying;
  private final Measuring measuring;

  @Inject
  IscsiPlugin(
      Initiator initiator,
      Provisioning provisioning,
      Fencing fencing,
      Snapshotting snapshotting,
      Copying copying,
      Measuring measuring) {
    this.initiator = initiator;
    this.provisioning = provisioning;
    this.fencing = fencing;
    this.snapshotting = snapshotting;
    this.copying = copying;
    this.measuring = measuring;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("iscsi")
        .description(
            "Mounts any iSCSI LUN, and provisions, grows, copies and fences those on LIO or tgt.")
        .aliases("kubernetes.io/iscsi")
        .accessModes(AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY)
        .volumeModes(VolumeMode.FILESYSTEM, VolumeMode.BLOCK)
        .programs("iscsiadm", "blockdev")
        .fsGroupPolicy(FsGroupPolicy.OWNERSHIP)
        .seLinuxMount(true)
        .parameters(ClassSettings.PARAMETERS)
        .attributes(ClassSettings.ATTRIBUTES)
        .build();
  }

  @Override
  public Optional<Provisioner> provisioner() {
    return Optional.of(provisioning);
  }

  @Override
  public Optional<Expander> expander() {
    return Optional.of(provisioning);
  }

  @Override
  public Optional<Lister> lister() {
    return Optional.of(provisioning);
  }

  @Override
  public Optional<Snapshotter> snapshotter() {
    return Optional.of(snapshotting);
  }

  @Override
  public Optional<SnapshotLister> snapshotLister() {
    return Optional.of(snapshotting);
  }

  @Override
  public Optional<Restorer> restorer() {
    return Optional.of(copying);
  }

  @Override
  public Optional<Cloner> cloner() {
    return Optional.of(copying);
  }

  @Override
  public Optional<Attacher> attacher() {
    return Optional.of(fencing);
  }

  @Override
  public Optional<CapacityReporter> capacityReporter() {
    return Optional.of(measuring);
  }

  @Override
  public Optional<UsageReporter> usageReporter() {
    return Optional.of(measuring);
  }

  @Override
  public Optional<Mounter> mounter() {
    return Optional.of(initiator);
  }

  @Override
  public Optional<NodeExpander> nodeExpander() {
    return Optional.of(initiator);
  }

  @Override
  public Optional<PathKeeper> pathKeeper() {
    return Optional.of(initiator);
  }

  @Override
  public Optional<SourceReader> sourceReader() {
    return Optional.of(new IscsiSource());
  }

  @Override
  public List<String> diagnose() {
    return initiator.diagnose();
  }
}

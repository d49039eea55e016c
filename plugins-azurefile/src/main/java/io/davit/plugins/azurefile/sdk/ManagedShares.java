package io.davit.plugins.azurefile.sdk;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.azure.core.util.Context;
import com.azure.resourcemanager.storage.fluent.FileSharesClient;
import com.azure.resourcemanager.storage.fluent.models.FileShareInner;
import com.azure.resourcemanager.storage.fluent.models.FileShareItemInner;
import com.azure.resourcemanager.storage.models.ShareAccessTier;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.ShareSnapshot;
import io.davit.plugins.azurefile.model.ShareTuning;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.SnapshotTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An account's shares, through Resource Manager. It needs no account key.
 *
 * @param place tells this resource group from those of other subscriptions and clouds
 * @param seen the snapshots that have been read, whose metadata never changes
 */
record ManagedShares(
    FileSharesClient client,
    String group,
    String account,
    String place,
    Map<String, ShareSnapshot> seen)
    implements Shares {
  @Override
  public Optional<Share> find(String name) {
    return step("read share " + name, "read")
        .unlessGone(
            () -> {
              FileShareInner share = client.get(group, account, name);
              return convert(name, share.shareQuota(), share.metadata());
            });
  }

  @Override
  public List<Share> list() {
    return step("list the shares", "read")
        .call(
            () ->
                Pages.readAll(
                    client.list(group, account),
                    share -> convert(share.name(), share.shareQuota(), share.metadata())));
  }

  @Override
  public List<Quota> quotas() {
    return step("list the shares", "read")
        .call(
            () ->
                Pages.readAll(
                    client.list(group, account, null, null, "deleted", Context.NONE),
                    share ->
                        new Quota(
                            requireNonNull(share.name()),
                            share.shareQuota(),
                            Boolean.TRUE.equals(share.deleted()))));
  }

  @Override
  public Optional<Statistics> statistics(String name) {
    return step("measure share " + name, "read")
        .unlessGone(
            () -> {
              FileShareInner share =
                  client
                      .getWithResponse(group, account, name, "stats", null, Context.NONE)
                      .getValue();
              return new Statistics(
                  convert(name, share.shareQuota(), share.metadata()),
                  Optional.ofNullable(share.shareUsageBytes()));
            });
  }

  @Override
  public void create(Share share, ShareTuning tuning) {
    FileShareInner wanted =
        new FileShareInner().withShareQuota(share.quotaGib()).withMetadata(share.metadata());
    tuning.tier().map(ShareAccessTier::fromString).ifPresent(wanted::withAccessTier);
    tuning.iops().ifPresent(wanted::withProvisionedIops);
    tuning.mibPerSecond().ifPresent(wanted::withProvisionedBandwidthMibps);
    step("create share " + share.name(), "write")
        .withSize()
        .run(() -> client.create(group, account, share.name(), wanted));
  }

  @Override
  public void setQuota(String name, int quotaGib) {
    step("grow share " + name, "write")
        .withSize()
        .run(
            () ->
                client.update(group, account, name, new FileShareInner().withShareQuota(quotaGib)));
  }

  @Override
  public void setMetadata(String name, Map<String, String> metadata) {
    step("mark share " + name, "write")
        .run(
            () -> client.update(group, account, name, new FileShareInner().withMetadata(metadata)));
  }

  @Override
  public void delete(String name, boolean withSnapshots) {
    // Always say which: by default this API deletes the snapshots too.
    String include = withSnapshots ? "snapshots" : "none";
    step("delete share " + name, "delete")
        .unlessGone(
            () -> client.deleteWithResponse(group, account, name, null, include, Context.NONE));
  }

  /** A listing has no metadata, and reading 200 snapshots each time would use up Azure's limit. */
  @Override
  public List<ShareSnapshot> snapshots(Optional<String> share) {
    List<FileShareItemInner> listed =
        step("list the snapshots", "read")
            .unlessGone(
                () ->
                    Pages.readAll(
                        client.list(
                            group, account, null, share.orElse(null), "snapshots", Context.NONE),
                        item -> item))
            .orElse(List.of());
    List<ShareSnapshot> snapshots = new ArrayList<>();
    for (FileShareItemInner item : listed) {
      if (item.snapshotTime() != null && share.map(item.name()::equals).orElse(true)) {
        SnapshotTime time = new SnapshotTime(item.snapshotTime().toInstant());
        Optional.ofNullable(seen.get(id(item.name(), time)))
            .or(() -> findSnapshot(item.name(), time))
            .ifPresent(snapshots::add);
      }
    }
    return snapshots;
  }

  @Override
  public Optional<ShareSnapshot> findSnapshot(String share, SnapshotTime time) {
    return step("read snapshot " + time + " of share " + share, "read")
        .unlessGone(
            () -> {
              FileShareInner read =
                  client
                      .getWithResponse(group, account, share, null, time.toString(), Context.NONE)
                      .getValue();
              requireNonNull(read.name());
              ShareSnapshot snapshot =
                  new ShareSnapshot(share, time, requireNonNullElse(read.metadata(), Map.of()));
              seen.put(id(share, time), snapshot);
              return snapshot;
            });
  }

  @Override
  public SnapshotTime takeSnapshot(String share, Map<String, String> metadata) {
    FileShareInner wanted = new FileShareInner().withMetadata(metadata);
    return step("take a snapshot of share " + share, "write")
        .call(
            () ->
                new SnapshotTime(
                    client
                        .createWithResponse(
                            group, account, share, wanted, "snapshots", Context.NONE)
                        .getValue()
                        .snapshotTime()
                        .toInstant()));
  }

  @Override
  public void deleteSnapshot(String share, SnapshotTime time) {
    // The time is in a header. Should a proxy drop it, "none" makes Azure keep the share.
    step("delete snapshot " + time + " of share " + share, "delete")
        .unlessGone(
            () ->
                client.deleteWithResponse(
                    group, account, share, time.toString(), "none", Context.NONE));
  }

  private String id(String share, SnapshotTime time) {
    return String.join("/", place, account, share, time.toString());
  }

  boolean keepsDeleted() {
    return step("list the deleted shares", "read")
        .call(
            () ->
                Pages.readAll(
                    client.list(group, account, null, null, "deleted", Context.NONE),
                    share -> Boolean.TRUE.equals(share.deleted())))
        .contains(true);
  }

  private Step step(String action, String permission) {
    return ManagedAccounts.step(
        action + " in account " + account, "fileServices/shares/" + permission, group);
  }

  private static Share convert(String name, int quotaGib, @Nullable Map<String, String> metadata) {
    return new Share(
        requireNonNull(name), quotaGib, metadata == null ? Map.of() : Map.copyOf(metadata));
  }
}

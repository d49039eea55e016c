package io.davit.plugins.azurefile.sdk;

import static java.util.Objects.requireNonNull;

import com.azure.core.util.Context;
import com.azure.resourcemanager.storage.fluent.FileSharesClient;
import com.azure.resourcemanager.storage.fluent.models.FileShareInner;
import com.azure.resourcemanager.storage.models.ShareAccessTier;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.ShareTuning;
import io.davit.plugins.azurefile.model.Shares;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An account's shares, through Resource Manager. It needs no account key. */
record ManagedShares(FileSharesClient client, String group, String account) implements Shares {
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

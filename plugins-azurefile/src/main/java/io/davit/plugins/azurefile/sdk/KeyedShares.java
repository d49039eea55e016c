package io.davit.plugins.azurefile.sdk;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.azure.core.http.HttpPipelineCallContext;
import com.azure.core.http.policy.AddDatePolicy;
import com.azure.core.http.policy.HttpPipelineSyncPolicy;
import com.azure.core.util.Context;
import com.azure.storage.common.StorageSharedKeyCredential;
import com.azure.storage.common.policy.StorageSharedKeyCredentialPolicy;
import com.azure.storage.file.share.ShareServiceClient;
import com.azure.storage.file.share.ShareServiceClientBuilder;
import com.azure.storage.file.share.ShareServiceVersion;
import com.azure.storage.file.share.models.ListSharesOptions;
import com.azure.storage.file.share.models.ShareAccessTier;
import com.azure.storage.file.share.models.ShareItem;
import com.azure.storage.file.share.models.ShareProperties;
import com.azure.storage.file.share.models.ShareSnapshotsDeleteOptionType;
import com.azure.storage.file.share.options.ShareCreateOptions;
import com.azure.storage.file.share.options.ShareDeleteOptions;
import com.azure.storage.file.share.options.ShareSetPropertiesOptions;
import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.StorageException;
import io.davit.api.host.Http;
import io.davit.plugins.azurefile.model.Endpoint;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.ShareSnapshot;
import io.davit.plugins.azurefile.model.ShareTuning;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.SnapshotTime;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An account's shares, through the Files API with the account's key. */
final class KeyedShares implements Shares {
  /**
   * The first with provisioned v2 shares. The SDK's default, its newest, reaches some clouds late.
   */
  static final ShareServiceVersion VERSION = ShareServiceVersion.V2025_01_05;

  private final String account;
  private final ShareServiceClient client;

  KeyedShares(Endpoint endpoint, String account, Secret key, Http http) {
    this.account = account;
    StorageSharedKeyCredential credential = new StorageSharedKeyCredential(account, key.reveal());
    client =
        new ShareServiceClientBuilder()
            .endpoint(endpoint.origin().toString())
            .serviceVersion(VERSION)
            .pipeline(
                Transport.pipeline(
                    endpoint,
                    http,
                    new RestorePort(endpoint.origin()),
                    new AddDatePolicy(),
                    new StorageSharedKeyCredentialPolicy(credential)))
            .buildClient();
  }

  @Override
  public String account() {
    return account;
  }

  @Override
  public Optional<Share> find(String name) {
    return step("read share " + name, false)
        .unlessGone(
            () -> {
              ShareProperties share = client.getShareClient(name).getProperties();
              return convert(name, share.getQuota(), share.getMetadata());
            });
  }

  @Override
  public List<Share> list() {
    return listShares(
        new ListSharesOptions().setIncludeMetadata(true),
        share -> convert(share.getName(), share.getProperties().getQuota(), share.getMetadata()));
  }

  @Override
  public List<Quota> quotas() {
    return listShares(
        new ListSharesOptions().setIncludeDeleted(true),
        share ->
            new Quota(
                requireNonNull(share.getName()),
                share.getProperties().getQuota(),
                Boolean.TRUE.equals(share.isDeleted())));
  }

  private <T> List<T> listShares(ListSharesOptions options, Function<ShareItem, T> convert) {
    return step("list the shares", false)
        .call(() -> Pages.readAll(client.listShares(options, null, Context.NONE), convert));
  }

  @Override
  public Optional<Statistics> statistics(String name) {
    return find(name)
        .flatMap(
            share ->
                step("measure share " + name, false)
                    .unlessGone(
                        () -> client.getShareClient(name).getStatistics().getShareUsageInBytes())
                    .map(bytes -> new Statistics(share, Optional.of(bytes))));
  }

  @Override
  public void create(Share share, ShareTuning tuning) {
    ShareCreateOptions options =
        new ShareCreateOptions().setQuotaInGb(share.quotaGib()).setMetadata(share.metadata());
    tuning.tier().map(ShareAccessTier::fromString).ifPresent(options::setAccessTier);
    tuning.iops().map(Long::valueOf).ifPresent(options::setProvisionedMaxIops);
    tuning.mibPerSecond().map(Long::valueOf).ifPresent(options::setProvisionedMaxBandwidthMibps);
    try {
      step("create share " + share.name(), true)
          .withSize()
          .run(
              () ->
                  client
                      .getShareClient(share.name())
                      .createWithResponse(options, null, Context.NONE));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.NOT_FOUND) {
        throw e;
      }
      // This is how the Files API says that the account has no room.
      throw ErrorKind.NO_ROOM
          .error("cannot create share %s in account %s: %s", share.name(), account, Refusals.FULL)
          .withDetail(e.getMessage());
    }
  }

  @Override
  public void setQuota(String name, int quotaGib) {
    ShareSetPropertiesOptions quota = new ShareSetPropertiesOptions().setQuotaInGb(quotaGib);
    step("grow share " + name, true)
        .withSize()
        .run(() -> client.getShareClient(name).setProperties(quota));
  }

  @Override
  public void setMetadata(String name, Map<String, String> metadata) {
    step("mark share " + name, true).run(() -> client.getShareClient(name).setMetadata(metadata));
  }

  @Override
  public void delete(String name, boolean withSnapshots) {
    ShareDeleteOptions options = new ShareDeleteOptions();
    if (withSnapshots) {
      options.setDeleteSnapshotsOptions(ShareSnapshotsDeleteOptionType.INCLUDE);
    }
    step("delete share " + name, true)
        .unlessGone(
            () -> client.getShareClient(name).deleteWithResponse(options, null, Context.NONE));
  }

  @Override
  public List<ShareSnapshot> snapshots(Optional<String> share) {
    ListSharesOptions options =
        new ListSharesOptions()
            .setPrefix(share.orElse(null))
            .setIncludeSnapshots(true)
            .setIncludeMetadata(true);
    return step("list the snapshots", false)
        .call(
            () ->
                Pages.readAll(client.listShares(options, null, Context.NONE), item -> item).stream()
                    .filter(item -> item.getSnapshot() != null)
                    .filter(item -> share.map(item.getName()::equals).orElse(true))
                    .map(
                        item ->
                            new ShareSnapshot(
                                item.getName(),
                                SnapshotTime.reported(item.getSnapshot()),
                                requireNonNullElse(item.getMetadata(), Map.of())))
                    .toList());
  }

  @Override
  public Optional<ShareSnapshot> findSnapshot(String share, SnapshotTime time) {
    return step("read snapshot " + time + " of share " + share, false)
        .unlessGone(
            () -> client.getShareClient(share).getSnapshotClient(time.toString()).getProperties())
        .map(it -> new ShareSnapshot(share, time, requireNonNullElse(it.getMetadata(), Map.of())));
  }

  @Override
  public SnapshotTime takeSnapshot(String share, Map<String, String> metadata) {
    return step("take a snapshot of share " + share, true)
        .call(
            () ->
                SnapshotTime.parse(
                        client
                            .getShareClient(share)
                            .createSnapshotWithResponse(metadata, null, Context.NONE)
                            .getValue()
                            .getSnapshot())
                    .orElseThrow());
  }

  @Override
  public void deleteSnapshot(String share, SnapshotTime time) {
    step("delete snapshot " + time + " of share " + share, true)
        .unlessGone(
            () ->
                client
                    .getShareClient(share)
                    .getSnapshotClient(time.toString())
                    .deleteWithResponse(new ShareDeleteOptions(), null, Context.NONE));
  }

  private Step step(String action, boolean changes) {
    return new Step(
        action + " in account " + account,
        "the account key was refused. Check azurestorageaccountkey in the class's Secret, this"
            + " machine's clock, and that the account allows key access from here",
        changes);
  }

  private static Share convert(String name, int quotaGib, @Nullable Map<String, String> metadata) {
    return new Share(
        requireNonNull(name), quotaGib, metadata == null ? Map.of() : Map.copyOf(metadata));
  }

  /** The SDK's builder keeps only the scheme and host of an endpoint. */
  private static final class RestorePort extends HttpPipelineSyncPolicy {
    private final URI origin;

    RestorePort(URI origin) {
      this.origin = origin;
    }

    @Override
    protected void beforeSendingRequest(HttpPipelineCallContext context) {
      String pathAndQuery = context.getHttpRequest().getUrl().getFile();
      context
          .getHttpRequest()
          .setUrl(origin + (pathAndQuery.startsWith("/") ? "" : "/") + pathAndQuery);
    }
  }
}

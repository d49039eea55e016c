package io.davit.plugins.azurefile.sdk;

import static java.util.Objects.requireNonNull;

import com.azure.core.http.HttpHeaderName;
import com.azure.core.http.HttpHeaders;
import com.azure.core.http.HttpMethod;
import com.azure.core.http.HttpRequest;
import com.azure.core.http.HttpResponse;
import com.azure.core.http.rest.Response;
import com.azure.core.management.exception.ManagementError;
import com.azure.core.management.exception.ManagementException;
import com.azure.core.util.Context;
import com.azure.json.JsonProviders;
import com.azure.json.JsonReader;
import com.azure.resourcemanager.storage.fluent.StorageManagementClient;
import com.azure.resourcemanager.storage.fluent.models.FileServicePropertiesInner;
import com.azure.resourcemanager.storage.fluent.models.StorageAccountInner;
import com.azure.resourcemanager.storage.implementation.StorageManagementClientBuilder;
import com.azure.resourcemanager.storage.models.DeleteRetentionPolicy;
import com.azure.resourcemanager.storage.models.Encryption;
import com.azure.resourcemanager.storage.models.EncryptionService;
import com.azure.resourcemanager.storage.models.EncryptionServices;
import com.azure.resourcemanager.storage.models.Endpoints;
import com.azure.resourcemanager.storage.models.KeyCreationTime;
import com.azure.resourcemanager.storage.models.KeySource;
import com.azure.resourcemanager.storage.models.Kind;
import com.azure.resourcemanager.storage.models.LargeFileSharesState;
import com.azure.resourcemanager.storage.models.MinimumTlsVersion;
import com.azure.resourcemanager.storage.models.ProvisioningState;
import com.azure.resourcemanager.storage.models.PublicNetworkAccess;
import com.azure.resourcemanager.storage.models.SkuName;
import com.azure.resourcemanager.storage.models.StorageAccountCreateParameters;
import com.azure.resourcemanager.storage.models.StorageAccountKey;
import io.davit.api.Backoff;
import io.davit.api.Request;
import io.davit.api.Secret;
import io.davit.api.host.Http;
import io.davit.plugins.azurefile.model.Account;
import io.davit.plugins.azurefile.model.AccountSettings;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.Endpoint;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.ShareSnapshot;
import io.davit.plugins.azurefile.model.Sku;
import io.davit.plugins.azurefile.model.Waiting;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A resource group's accounts, through Resource Manager. */
final class ManagedAccounts implements Accounts {
  private final StorageManagementClient client;
  private final Endpoint manager;
  private final String group;
  private final String place;
  private final Request call;
  private final Map<String, ShareSnapshot> snapshots;

  ManagedAccounts(
      ResourceGroup group, Http http, Request call, Map<String, ShareSnapshot> snapshots) {
    this.client =
        new StorageManagementClientBuilder()
            .endpoint(group.manager().origin().toString())
            .subscriptionId(group.subscription())
            .pipeline(Transport.pipeline(group.manager(), http))
            .buildClient();
    this.manager = group.manager();
    this.group = group.name();
    this.place = manager.origin() + "/" + group.id();
    this.call = call;
    this.snapshots = snapshots;
  }

  /** Returns a step that needs a permission below {@code Microsoft.Storage/storageAccounts}. */
  static Step step(String action, String permission, String group) {
    return new Step(
        action,
        "the identity needs a role with Microsoft.Storage/storageAccounts/%s on resource group %s"
            .formatted(permission, group),
        permission.endsWith("write") || permission.endsWith("delete"));
  }

  @Override
  public List<Account> list() {
    return step("list the storage accounts of resource group " + group, "read", group)
        .call(
            () ->
                Pages.readAll(
                    client.getStorageAccounts().listByResourceGroup(group),
                    ManagedAccounts::convert));
  }

  @Override
  public Optional<Account> find(String name) {
    return step("read storage account " + name, "read", group)
        .unlessGone(() -> convert(client.getStorageAccounts().getByResourceGroup(group, name)));
  }

  @Override
  public void create(
      String name, AccountSettings settings, String location, Map<String, String> tags) {
    Sku sku = settings.sku();
    StorageAccountCreateParameters account =
        new StorageAccountCreateParameters()
            .withSku(
                new com.azure.resourcemanager.storage.models.Sku()
                    .withName(SkuName.fromString(sku.name())))
            .withKind(Kind.fromString(sku.kind()))
            .withLocation(location)
            .withTags(tags)
            .withEnableHttpsTrafficOnly(true)
            .withMinimumTlsVersion(MinimumTlsVersion.TLS1_2)
            .withAllowSharedKeyAccess(true)
            .withAllowBlobPublicAccess(settings.publicBlobs());
    if (settings.largeShares()) {
      account.withLargeFileSharesState(LargeFileSharesState.ENABLED);
    }
    if (settings.doubleEncryption()) {
      account.withEncryption(
          new Encryption()
              .withKeySource(KeySource.MICROSOFT_STORAGE)
              .withServices(
                  new EncryptionServices().withFile(new EncryptionService().withEnabled(true)))
              .withRequireInfrastructureEncryption(true));
    }
    settings.crossTenantReplication().ifPresent(account::withAllowCrossTenantReplication);
    settings
        .publicNetworkAccess()
        .map(PublicNetworkAccess::fromString)
        .ifPresent(account::withPublicNetworkAccess);
    step("create storage account %s in %s".formatted(name, location), "write", group)
        .run(
            () -> {
              Response<?> reply =
                  requireNonNull(
                      client
                          .getStorageAccounts()
                          .createWithResponseAsync(group, name, account)
                          .block());
              follow(reply.getStatusCode(), reply.getHeaders(), name);
            });
  }

  /**
   * Polls here, because the SDK's poller would wait and send on threads with no deadline. With no
   * link that may be followed, the caller learns the outcome from the account's own state.
   */
  private void follow(int firstStatus, HttpHeaders firstHeaders, String name) {
    int status = firstStatus;
    HttpHeaders headers = firstHeaders;
    String link = headers.getValue(HttpHeaderName.LOCATION);
    Backoff backoff = Waiting.backoff(call);
    while (status == 202 && link != null && manager.serves(URI.create(link))) {
      Map<String, String> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
      byName.putAll(headers.toMap());
      Waiting.pause(
          call,
          PatientHttp.retryAfter(byName).filter(asked -> !asked.isZero()).orElse(backoff.next()),
          "storage account " + name + " is not ready yet");
      try (HttpResponse reply =
          client.getHttpPipeline().sendSync(new HttpRequest(HttpMethod.GET, link), Context.NONE)) {
        status = reply.getStatusCode();
        headers = reply.getHeaders();
        if (status >= 300) {
          throw failure(reply);
        }
      }
    }
  }

  private static ManagementException failure(HttpResponse reply) {
    try (JsonReader json = JsonProviders.createReader(reply.getBodyAsBinaryData().toBytes())) {
      return new ManagementException("creation failed", reply, ManagementError.fromJson(json));
    } catch (IOException e) {
      return new ManagementException("creation failed", reply);
    }
  }

  @Override
  public void turnOffSoftDelete(String account) {
    FileServicePropertiesInner service =
        new FileServicePropertiesInner()
            .withShareDeleteRetentionPolicy(new DeleteRetentionPolicy().withEnabled(false));
    step("turn soft delete off in storage account " + account, "fileServices/write", group)
        .run(() -> client.getFileServices().setServiceProperties(group, account, service));
  }

  @Override
  public boolean keepsDeletedShares(String account) {
    return shares(account).keepsDeleted();
  }

  @Override
  public Secret key(String account) {
    return step("read the keys of storage account " + account, "listKeys/action", group)
        .call(
            () ->
                client.getStorageAccounts().listKeys(group, account).keys().stream()
                    .map(StorageAccountKey::value)
                    .filter(value -> value != null && !value.isEmpty())
                    .map(Secret::of)
                    .findFirst()
                    .orElseThrow());
  }

  @Override
  public ManagedShares shares(String account) {
    return new ManagedShares(client.getFileShares(), group, account, place, snapshots);
  }

  private static Account convert(StorageAccountInner account) {
    KeyCreationTime keys = account.keyCreationTime();
    return new Account(
        requireNonNull(account.name()),
        account.sku().name().toString(),
        requireNonNull(account.location()),
        account.tags() == null ? Map.of() : account.tags(),
        account.provisioningState() == ProvisioningState.SUCCEEDED,
        keys == null ? "" : keys.key1() + " " + keys.key2(),
        !Boolean.FALSE.equals(account.allowSharedKeyAccess()),
        Optional.ofNullable(account.primaryEndpoints())
            .map(Endpoints::file)
            .map(address -> URI.create(address).getHost()));
  }
}

package io.davit.plugins.azurefile;

import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Request;
import io.davit.api.VolumeRequest;
import io.davit.plugins.azurefile.model.Account;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.Sku;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Creates, grows, lists and deletes the shares behind volumes. */
final class ShareService implements Provisioner, Expander, Lister {
  private final Parts parts;
  private final Connections connections;

  ShareService(Parts parts) {
    this.parts = parts;
    this.connections = parts.connections();
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    return new Provisioning(parts, request).isNameTaken();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    return new Provisioning(parts, request).provision();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    new Provisioning(parts, request).abandon();
  }

  @Override
  public void delete(VolumeRequest request) {
    ShareVolume volume = new ShareVolume(request.volume());
    volume.requireOwnHandle();
    boolean snapshots = volume.recorded().get(ClassParameters.DELETE_SNAPSHOTS);
    connections
        .withShares(
            request,
            shares -> parts.keeper().release(shares, volume.share(), volume.user(), snapshots))
        .ifPresent(request::notice);
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    ShareVolume volume = new ShareVolume(request.volume());
    volume.requireOwnHandle();
    Sku sku = volume.recorded().find(ClassParameters.SKU).map(Sku::named).orElse(Sku.UNKNOWN);
    int quotaGib = sku.quotaFor(request.sizeBytes());
    Share share =
        connections.withShares(
            request,
            shares -> parts.keeper().grow(shares, volume.share(), volume.user(), quotaGib));
    return Expansion.complete(share.sizeBytes());
  }

  @Override
  public boolean exists(VolumeRequest request) {
    ShareVolume volume = new ShareVolume(request.volume());
    return connections.withShares(
        request,
        shares ->
            shares
                .find(volume.share())
                .filter(share -> new ShareMarks(share.metadata()).mayServe(volume.user()))
                .isPresent());
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    return parts
        .credentials()
        .use(
            request,
            found ->
                accounts(found, request.parameters(), request).flatMap(this::volumesIn).toList());
  }

  private Stream<Shares> accounts(Credentials found, Parameters parameters, Request request) {
    Optional<String> named = parameters.find(ClassParameters.ACCOUNT);
    if (found instanceof AccountKey key) {
      return Stream.of(connections.shares(key, named.orElseGet(key::account), parameters, request));
    }
    ResourceGroup group = ((CloudConfig) found).group(parameters, Optional.empty());
    Accounts accounts = connections.accounts(group, request);
    Stream<Account> chosen =
        named.isPresent()
            ? accounts.find(named.get()).stream()
            : accounts.list().stream().filter(parts.pool()::isOurs);
    return chosen.filter(Account::ready).map(account -> accounts.shares(account.name()));
  }

  private Stream<ListedVolume> volumesIn(Shares shares) {
    List<ListedVolume> volumes = new ArrayList<>();
    for (Share listed : shares.list()) {
      // Resource Manager's listings can leave the metadata out.
      Share share =
          listed.metadata().isEmpty() ? shares.find(listed.name()).orElse(listed) : listed;
      for (String user : new ShareMarks(share.metadata()).usersOf(parts.host().installationId())) {
        volumes.add(
            ListedVolume.of(
                ShareVolume.handle(shares.account(), share.name(), user),
                shares.account() + "/" + share.name()));
      }
    }
    return volumes.stream();
  }
}

package io.davit.plugins.azurefile;

import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Parameters;
import io.davit.api.Request;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import io.davit.plugins.azurefile.model.Account;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.Shares;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Finds this installation's volumes by the marks on their shares. */
final class ShareLister implements Lister {
  private final Host host;
  private final CredentialSource credentials;
  private final Connections connections;
  private final AccountPool pool;

  @Inject
  ShareLister(Host host, CredentialSource credentials, Connections connections, AccountPool pool) {
    this.host = host;
    this.credentials = credentials;
    this.connections = connections;
    this.pool = pool;
  }

  @Override
  public boolean exists(VolumeRequest request) {
    return connections.withShares(request, new ShareVolume(request.volume())::existsIn);
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    return inEachAccount(request, this::volumesIn);
  }

  /** Gathers what is in the accounts that a class points to. */
  List<ListedVolume> inEachAccount(
      ListRequest request, Function<Shares, Stream<ListedVolume>> contents) {
    return credentials.use(
        request,
        found -> accounts(found, request.parameters(), request).flatMap(contents).toList());
  }

  private Stream<Shares> accounts(Credentials found, Parameters parameters, Request request) {
    Optional<String> named = parameters.find(ClassParameters.ACCOUNT);
    if (found instanceof AccountKey key) {
      return Stream.of(connections.shares(key, named.orElseGet(key::account), parameters, request));
    }
    ResourceGroup group = ((CloudConfig) found).group(parameters);
    Accounts accounts = connections.accounts(group, request);
    Stream<Account> chosen =
        named.isPresent()
            ? accounts.find(named.get()).stream()
            : accounts.list().stream().filter(pool::isOurs);
    return chosen.filter(Account::ready).map(account -> accounts.shares(account.name()));
  }

  private Stream<ListedVolume> volumesIn(Shares shares) {
    List<ListedVolume> volumes = new ArrayList<>();
    for (Share listed : shares.list()) {
      // Resource Manager's listings can leave the metadata out.
      Share share =
          listed.metadata().isEmpty() ? shares.find(listed.name()).orElse(listed) : listed;
      ShareMarks marks = new ShareMarks(share.metadata());
      Function<String, ListedVolume> volume =
          user ->
              ListedVolume.of(
                  ShareVolume.handle(shares.account(), share.name(), user),
                  shares.account() + "/" + share.name());
      marks.usersOf(host.installationId()).stream().map(volume).forEach(volumes::add);
      marks
          .awaitedUserOf(host.installationId())
          .map(volume)
          .ifPresent(half -> volumes.add(half.withDamage("it is a copy that has not ended")));
    }
    return volumes.stream();
  }
}

package io.davit.plugins.azurefile;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.Request;
import io.davit.api.Secret;
import io.davit.api.StorageException;
import io.davit.api.host.Caches;
import io.davit.api.host.Host;
import io.davit.api.host.Locks;
import io.davit.plugins.azurefile.model.Account;
import io.davit.plugins.azurefile.model.AccountSettings;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.SharedLoads;
import io.davit.plugins.azurefile.model.Sku;
import io.davit.plugins.azurefile.model.Waiting;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Finds and creates the plugin's own accounts. An account's key opens all its shares, so each
 * account serves one Secret namespace of one installation. Accounts are never deleted.
 */
@Singleton
final class AccountPool {
  /** Azure allows a subscription this many accounts in one region. */
  private static final int MOST_ACCOUNTS = 250;

  private record KeyVersion(ResourceGroup group, String account, String version) {}

  /** The kind of account that a volume needs. */
  record Need(
      ResourceGroup group,
      String secretNamespace,
      AccountSettings settings,
      String location,
      Map<String, String> tags) {
    String id() {
      String plain = String.join("/", group.id(), secretNamespace, sku().name(), location);
      return settings.summary().isEmpty() ? plain : plain + "/" + settings.summary();
    }

    Sku sku() {
      return settings.sku();
    }
  }

  private final Host host;
  private final Locks locks;
  private final SharedLoads<ResourceGroup, List<Account>> listings;
  private final SharedLoads<KeyVersion, Secret> keys;
  private final SharedLoads<String, Boolean> withoutSoftDelete;
  private final Cache<String, Integer> refusedGib;

  @Inject
  AccountPool(Host host, Caches caches, Locks locks) {
    this.host = host;
    this.locks = locks;
    listings = new SharedLoads<>("accounts", Duration.ofMinutes(5), caches, locks);
    keys = new SharedLoads<>("key", Duration.ofMinutes(30), caches, locks);
    withoutSoftDelete = new SharedLoads<>("soft-delete", Duration.ofMinutes(30), caches, locks);
    refusedGib = caches.create(Duration.ofMinutes(10), 1000);
  }

  /** Returns an account's key. A rotation changes the account's key version, so it is a miss. */
  Secret key(Accounts accounts, ResourceGroup group, Account account) {
    return keys.get(
        new KeyVersion(group, account.name(), account.keyVersion()),
        () -> accounts.key(account.name()));
  }

  /** Reads an account afresh, and waits until it can be used. */
  static Optional<Account> awaitReady(Accounts accounts, String name, Request request) {
    Backoff backoff = Waiting.backoff(request);
    while (true) {
      Optional<Account> account = accounts.find(name);
      if (account.isEmpty() || account.get().ready()) {
        return account;
      }
      Waiting.pause(request, backoff.next(), "storage account " + name + " is not ready yet");
    }
  }

  /** Places a share under a lock, or two claims of a common share could each pick an account. */
  <T> T placing(Need need, String share, Supplier<T> work) {
    return locks.call("place/" + need.id() + "/" + share, work);
  }

  boolean isOurs(Account account) {
    return host.installationId().equals(account.tags().get(AccountTags.INSTALLATION));
  }

  /** Returns the names of our accounts that fit, from a listing that may be minutes old. */
  List<String> candidates(Accounts accounts, Need need) {
    return listings.get(need.group(), accounts::list).stream()
        .filter(account -> fits(account, need))
        .map(Account::name)
        .sorted()
        .toList();
  }

  /** Returns a ready account that is not known to be too full, creating one if there is none. */
  Account pick(Accounts accounts, Need need, int quotaGib, Request request) {
    return existing(accounts, need, quotaGib, request)
        .orElseGet(
            () ->
                locks.call(
                    "create/" + need.id(),
                    () ->
                        existing(accounts, need, quotaGib, request)
                            .orElseGet(() -> create(accounts, need, quotaGib, request))));
  }

  /**
   * Applies what cannot be set when an account is created. It runs before any share is placed,
   * since the try that created the account may have ended too early.
   */
  void finishSetUp(Accounts accounts, Need need, String account) {
    if (!need.settings().softDelete()) {
      withoutSoftDelete.get(
          account,
          () -> {
            accounts.turnOffSoftDelete(account);
            return true;
          });
    }
  }

  void markFull(String account, int quotaGib) {
    refusedGib.asMap().merge(account, quotaGib, Math::min);
  }

  boolean isFull(String account, int quotaGib) {
    Integer refused = refusedGib.getIfPresent(account);
    return refused != null && quotaGib >= refused;
  }

  private Optional<Account> existing(Accounts accounts, Need need, int quotaGib, Request request) {
    for (String name : candidates(accounts, need)) {
      if (!isFull(name, quotaGib)) {
        Optional<Account> account =
            awaitReady(accounts, name, request).filter(fresh -> fits(fresh, need));
        if (account.isPresent()) {
          return account;
        }
        listings.update(need.group(), all -> without(all, name).toList());
      }
    }
    return Optional.empty();
  }

  /** Takes names in a fixed order, so that a retry finds what an interrupted try has made. */
  private Account create(Accounts accounts, Need need, int quotaGib, Request request) {
    Map<String, String> tags = new TreeMap<>(need.tags());
    tags.put(AccountTags.INSTALLATION, host.installationId());
    tags.put(AccountTags.SECRET_NAMESPACE, need.secretNamespace());
    if (!need.settings().summary().isEmpty()) {
      tags.put(AccountTags.SETTINGS, need.settings().summary());
    }
    for (int index = 0; index < MOST_ACCOUNTS; index++) {
      String name = "davit" + Names.digest(host.installationId() + need.id() + index, 19);
      // Look first: Azure takes a request to create an existing account as an update of it.
      if (isFull(name, quotaGib)
          || (accounts.find(name).isEmpty() && !tryCreate(accounts, name, need, tags))) {
        continue;
      }
      Account account =
          awaitReady(accounts, name, request)
              .orElseThrow(
                  () -> ErrorKind.BUSY.error("the new storage account %s is not there yet", name));
      if (fits(account, need)) {
        listings.update(
            need.group(), all -> Stream.concat(without(all, name), Stream.of(account)).toList());
        return account;
      }
    }
    throw ErrorKind.NO_ROOM.error(
        "all %d storage accounts for namespace %s are full or taken",
        MOST_ACCOUNTS, need.secretNamespace());
  }

  private static boolean tryCreate(
      Accounts accounts, String name, Need need, Map<String, String> tags) {
    try {
      accounts.create(name, need.settings(), need.location(), tags);
      return true;
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.ALREADY_EXISTS) {
        return false;
      }
      throw e;
    }
  }

  private boolean fits(Account account, Need need) {
    return isOurs(account)
        && need.secretNamespace().equals(account.tags().get(AccountTags.SECRET_NAMESPACE))
        && need.settings().summary().equals(account.tags().getOrDefault(AccountTags.SETTINGS, ""))
        && need.sku().name().equalsIgnoreCase(account.sku())
        && need.location().equalsIgnoreCase(account.location().replace(" ", ""));
  }

  private static Stream<Account> without(List<Account> all, String name) {
    return all.stream().filter(account -> !account.name().equals(name));
  }
}

package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.StorageException;
import io.davit.plugins.azurefile.model.Account;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.Share;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Puts one volume's share in one of the plugin's own accounts, moving on from those that are full.
 */
record PoolPlacement(AccountPool pool, Accounts accounts, AccountPool.Need need, ShareOrder order) {
  /** Calls {@code place} with one account after another, until one has room. */
  ProvisionResult run(Function<Account, ProvisionResult> place) {
    int quotaGib = order.quotaGib(need.sku());
    refuseWhatNoAccountOffers(quotaGib);
    return pool.placing(need, order.wanted().share(), () -> tryAccounts(quotaGib, place));
  }

  private void refuseWhatNoAccountOffers(int quotaGib) {
    ClassParameters.tuning(order.parameters(), need.sku());
    if (quotaGib > need.settings().largestShareGib()) {
      throw ErrorKind.OUT_OF_RANGE.error(
          "a share of %s ends at 5Ti unless the class sets enableLargeFileShares to true",
          need.sku().name());
    }
  }

  private ProvisionResult tryAccounts(int quotaGib, Function<Account, ProvisionResult> place) {
    ProvisionRequest request = order.request();
    Account account =
        holderOfCommonShare()
            .or(order::earlierAccount)
            .flatMap(name -> AccountPool.awaitReady(accounts, name, request))
            .orElseGet(() -> pool.pick(accounts, need, quotaGib, request));
    while (true) {
      try {
        pool.finishSetUp(accounts, need, account.name());
        return place.apply(account);
      } catch (StorageException e) {
        // Until the choice is stored, it is Davit's own disk that has no room.
        boolean full = e.kind() == ErrorKind.NO_ROOM && order.isPlacedIn(account.name());
        if (!full || !anotherAccountWouldHelp(account.name())) {
          throw e;
        }
        pool.markFull(account.name(), quotaGib);
        account = pool.pick(accounts, need, quotaGib, request);
      }
    }
  }

  private Optional<String> holderOfCommonShare() {
    if (!order.wanted().common()) {
      return Optional.empty();
    }
    return Stream.concat(order.earlierAccount().stream(), pool.candidates(accounts, need).stream())
        .filter(name -> accounts.shares(name).find(order.wanted().share()).isPresent())
        .findFirst();
  }

  /**
   * False if the share is already in this account, or if even an empty account has no room. One
   * that keeps deleted shares is not empty, although its listing is.
   */
  private boolean anotherAccountWouldHelp(String account) {
    List<String> shares = accounts.shares(account).list().stream().map(Share::name).toList();
    return shares.isEmpty()
        ? accounts.keepsDeletedShares(account)
        : !shares.contains(order.wanted().share());
  }
}

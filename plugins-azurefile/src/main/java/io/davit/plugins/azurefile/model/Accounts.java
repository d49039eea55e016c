package io.davit.plugins.azurefile.model;

import io.davit.api.Secret;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The storage accounts of one resource group. */
public interface Accounts {
  List<Account> list();

  /** Returns empty only if Azure says that there is no such account. */
  Optional<Account> find(String name);

  /**
   * Creates an account and waits for it. A name that someone else has is {@link
   * ErrorKind#ALREADY_EXISTS}.
   */
  void create(String name, AccountSettings settings, String location, Map<String, String> tags);

  /** Makes the account's shares go for good when they are deleted. */
  void turnOffSoftDelete(String account);

  /** Returns whether the account keeps shares that were deleted, which may still take up room. */
  boolean keepsDeletedShares(String account);

  Secret key(String account);

  Shares shares(String account);
}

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
  void create(String name, Sku sku, String location, Map<String, String> tags);

  Secret key(String account);

  Shares shares(String account);
}

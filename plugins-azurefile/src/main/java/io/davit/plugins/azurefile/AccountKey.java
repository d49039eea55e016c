package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import java.util.Map;
import java.util.Optional;

/** An account's key, as the in-tree driver's Secret holds it. */
record AccountKey(SecretData data) implements Credentials {
  static final String NAME = "azurestorageaccountname";
  static final String KEY = "azurestorageaccountkey";

  static AccountKey of(String account, Secret key) {
    return new AccountKey(SecretData.of(Map.of(NAME, Secret.of(account), KEY, key)));
  }

  /** Returns the account that the Secret names. An error never quotes it: it may be the key. */
  String account() {
    String name = data.get(NAME).reveal().strip();
    try {
      return AzureNames.account(name);
    } catch (StorageException e) {
      throw ErrorKind.INVALID.error(
          "the Secret's %s is not a storage account name: use 3 to 24 of a-z and 0-9", NAME);
    }
  }

  /** Returns the key, unless the Secret says that it is another account's. */
  Secret keyFor(String account) {
    if (data.find(NAME).isPresent() && !account().equals(account)) {
      throw ErrorKind.DENIED.error(
          "the Secret's %s is not %s, the account that is wanted", NAME, account);
    }
    String key = data.get(KEY).reveal().strip();
    if (!key.matches("[A-Za-z0-9+/]{2,1024}={0,2}") || key.length() % 4 != 0) {
      throw ErrorKind.INVALID.error("the Secret's %s is not an account key, which is base64", KEY);
    }
    return Secret.of(key);
  }

  Optional<String> certificates() {
    return data.find("ca.crt").map(Secret::reveal);
  }
}

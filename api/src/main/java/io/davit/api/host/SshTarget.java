package io.davit.api.host;

import io.davit.api.Secret;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A host to run commands on, known by its pinned key. */
public final class SshTarget {
  private final String host;
  private final int port;
  private final String user;
  private final Secret privateKey;
  private final String hostKey;
  private final String keyName;

  private SshTarget(
      String host, int port, String user, Secret privateKey, String hostKey, String keyName) {
    this.keyName = keyName;
    this.host = host;
    this.port = port;
    this.user = user;
    this.privateKey = privateKey;
    this.hostKey = hostKey;
  }

  /**
   * Describes a login on port 22.
   *
   * @param privateKey in OpenSSH or PEM form, with no passphrase
   * @param hostKey the accepted public keys, one per line, as in a {@code .pub} file or as {@code
   *     ssh-keyscan} prints them
   */
  public static SshTarget of(String host, String user, Secret privateKey, String hostKey) {
    return new SshTarget(host, 22, user, privateKey, hostKey, "");
  }

  public SshTarget withPort(int number) {
    return new SshTarget(host, number, user, privateKey, hostKey, keyName);
  }

  /**
   * Names where the private key is kept, such as its Secret. Once that name stands for another key,
   * the connections that were made with this one are closed. The name plays no part in equality.
   */
  public SshTarget withKeyName(String name) {
    return new SshTarget(host, port, user, privateKey, hostKey, name);
  }

  /** Returns where the private key is kept; by default, the user, host and port stand for that. */
  public String keyName() {
    return keyName.isEmpty() ? toString() : keyName;
  }

  public String host() {
    return host;
  }

  public int port() {
    return port;
  }

  public String user() {
    return user;
  }

  public Secret privateKey() {
    return privateKey;
  }

  public String hostKey() {
    return hostKey;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SshTarget target && state().equals(target.state());
  }

  @Override
  public int hashCode() {
    return state().hashCode();
  }

  @Override
  public String toString() {
    return user + "@" + host + ":" + port;
  }

  private List<Object> state() {
    return List.of(host, port, user, privateKey, hostKey);
  }
}

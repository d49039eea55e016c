package io.davit.core.internal.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.SshTarget;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.PublicKey;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.sshd.common.NamedResource;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.PublicKeyEntryResolver;
import org.apache.sshd.common.util.security.SecurityUtils;

/** The keys of one login: ours, and those that the host may show. */
record SshKeys(KeyPair identity, List<PublicKey> pinned) {
  private static final Pattern PUBLIC_KEY =
      Pattern.compile("(?:^|\\s)((?:ssh|ecdsa)-\\S+\\s+AAAA[A-Za-z0-9+/=]+)");

  static SshKeys of(SshTarget target) {
    List<PublicKey> pinned =
        target
            .hostKey()
            .lines()
            .map(String::strip)
            .filter(line -> !line.isEmpty() && !line.startsWith("#"))
            .map(line -> publicKey(target, line))
            .toList();
    if (pinned.isEmpty()) {
      throw badHostKey(target);
    }
    return new SshKeys(privateKey(target), pinned);
  }

  boolean pins(PublicKey key) {
    return pinned.stream().anyMatch(known -> KeyUtils.compareKeys(known, key));
  }

  /** Returns whether a signature algorithm belongs to the type of a pinned key. */
  boolean pinsAlgorithm(String algorithm) {
    String type = KeyUtils.getCanonicalKeyType(algorithm);
    return pinned.stream().map(KeyUtils::getKeyType).anyMatch(type::equals);
  }

  private static PublicKey publicKey(SshTarget target, String line) {
    Matcher key = PUBLIC_KEY.matcher(line);
    // A line marked @revoked or @cert-authority does not say that the host has this key.
    if (line.startsWith("@") || !key.find()) {
      throw badHostKey(target);
    }
    try {
      return PublicKeyEntry.parsePublicKeyEntry(key.group(1))
          .resolvePublicKey(null, Map.of(), PublicKeyEntryResolver.FAILING);
    } catch (IOException | GeneralSecurityException | RuntimeException e) {
      throw badHostKey(target).withCause(e);
    }
  }

  private static KeyPair privateKey(SshTarget target) {
    StorageException unreadable =
        ErrorKind.INVALID.error(
            "the private key for %s cannot be read: give it in OpenSSH or PEM form, with no"
                + " passphrase",
            target);
    try {
      Iterable<KeyPair> keys =
          SecurityUtils.loadKeyPairIdentities(
              null,
              NamedResource.ofName("private key"),
              new ByteArrayInputStream(target.privateKey().reveal().getBytes(UTF_8)),
              null);
      if (keys != null && keys.iterator().hasNext()) {
        return keys.iterator().next();
      }
    } catch (IOException | GeneralSecurityException | RuntimeException e) {
      // The parser's own message may quote the key.
      throw unreadable.withDetail(e.getClass().getName());
    }
    throw unreadable;
  }

  private static StorageException badHostKey(SshTarget target) {
    return ErrorKind.INVALID.error(
        "the host key for %s is not a public key: give a line of the host's"
            + " /etc/ssh/ssh_host_*_key.pub",
        target);
  }
}

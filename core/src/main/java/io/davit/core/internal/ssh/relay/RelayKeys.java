package io.davit.core.internal.ssh.relay;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A key pair for each end of a link. An end gets its own, and the other's public key. */
public final class RelayKeys {
  private final KeyPair own;
  private final PublicKey peer;

  private RelayKeys(KeyPair own, PublicKey peer) {
    this.own = own;
    this.peer = peer;
  }

  /** Returns the files of new keys, by name. */
  public static Map<String, byte[]> generate() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      Map<String, byte[]> files = new TreeMap<>();
      for (RelayEnd end : RelayEnd.values()) {
        KeyPair pair = generator.generateKeyPair();
        files.put(end + ".key", pair.getPrivate().getEncoded());
        files.put(end + ".pub", pair.getPublic().getEncoded());
      }
      return files;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this Java cannot make keys on the curve P-256", e);
    }
  }

  /** Returns the names of the files that one end needs. */
  public static List<String> filesOf(RelayEnd end) {
    return List.of(end + ".key", end + ".pub", end.other() + ".pub");
  }

  static RelayKeys read(Path folder, RelayEnd end) throws IOException, GeneralSecurityException {
    KeyFactory factory = KeyFactory.getInstance("EC");
    byte[] secret = Files.readAllBytes(folder.resolve(end + ".key"));
    return new RelayKeys(
        new KeyPair(
            publicKey(factory, folder, end),
            factory.generatePrivate(new PKCS8EncodedKeySpec(secret))),
        publicKey(factory, folder, end.other()));
  }

  KeyPair own() {
    return own;
  }

  PublicKey peer() {
    return peer;
  }

  private static PublicKey publicKey(KeyFactory factory, Path folder, RelayEnd end)
      throws IOException, GeneralSecurityException {
    return factory.generatePublic(
        new X509EncodedKeySpec(Files.readAllBytes(folder.resolve(end + ".pub"))));
  }
}

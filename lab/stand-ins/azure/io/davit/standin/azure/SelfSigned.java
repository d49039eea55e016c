package io.davit.standin.azure;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A key and certificate for one address, made by the JDK's keytool once per process. */
final class SelfSigned {
  static final String PASSWORD = "stand-in";
  private static final Map<String, SelfSigned> BY_ADDRESS = new ConcurrentHashMap<>();

  final byte[] pkcs12;
  final Certificate certificate;
  final String pem;
  final SSLContext tls;

  static SelfSigned of(String address) {
    return BY_ADDRESS.computeIfAbsent(
        address,
        key -> {
          try {
            return new SelfSigned(generate(key));
          } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("cannot make a certificate for " + key, e);
          }
        });
  }

  private SelfSigned(byte[] pkcs12) throws IOException, GeneralSecurityException {
    this.pkcs12 = pkcs12;
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(new ByteArrayInputStream(pkcs12), PASSWORD.toCharArray());
    certificate = store.getCertificate("key");
    pem =
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(certificate.getEncoded())
            + "\n-----END CERTIFICATE-----\n";
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, PASSWORD.toCharArray());
    tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
  }

  private static byte[] generate(String address) throws IOException {
    Path folder = Files.createTempDirectory("azure-stand-in");
    Path file = folder.resolve("key.p12");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    String options =
        "-J-XX:TieredStopAtLevel=1 -genkeypair -alias key -keyalg RSA -keysize 2048 -startdate -1d"
            + " -validity 30 -dname CN=azure-stand-in -ext san=ip:%s -storepass %s -keystore";
    command.addAll(List.of(options.formatted(address, PASSWORD).split(" ")));
    command.add(file.toString());
    try {
      Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
      String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
      if (keytool.onExit().join().exitValue() != 0) {
        throw new IOException(output);
      }
      return Files.readAllBytes(file);
    } finally {
      Files.deleteIfExists(file);
      Files.delete(folder);
    }
  }
}

package io.davit.core.internal.host;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** An HTTPS server that is not started yet, and its self-signed certificate. */
record TlsServer(HttpsServer server, String pem) {
  /**
   * Binds a loopback port, with a certificate for names such as {@code ip:127.0.0.1,dns:a.test}.
   */
  static TlsServer create(Path folder, String names)
      throws IOException, GeneralSecurityException, InterruptedException {
    Path file = folder.resolve("server.p12");
    char[] password = "password".toCharArray();
    List<String> keytool = new ArrayList<>();
    keytool.add(Path.of(System.getProperty("java.home"), "bin/keytool").toString());
    keytool.addAll(
        List.of("-genkeypair -keyalg EC -alias a -dname CN=test -storepass password".split(" ")));
    keytool.addAll(List.of("-ext", "san=" + names, "-keystore", file.toString()));
    assertThat(new ProcessBuilder(keytool).start().waitFor()).as("keytool's exit code").isZero();
    KeyStore keys = KeyStore.getInstance(file.toFile(), password);
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, password);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(managers.getKeyManagers(), null, null);
    HttpsServer server =
        HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(context));
    return new TlsServer(
        server,
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getMimeEncoder().encodeToString(keys.getCertificate("a").getEncoded())
            + "\n-----END CERTIFICATE-----\n");
  }
}

package io.davit.core.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.ErrorKind;
import io.davit.api.host.Caches;
import io.davit.core.internal.support.AddressRange;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/** Starts TLS on a connected socket, and checks that the certificate is the host's. */
final class TlsClient {
  private final Cache<String, SSLContext> contexts;

  TlsClient(Caches caches) {
    contexts = caches.create(Duration.ofHours(1), 64);
  }

  /** Trusts the given PEM certificates, or else the JDK's. */
  Socket handshake(Socket plain, String host, int port, Optional<String> trusted)
      throws IOException {
    SSLContext context = requireNonNull(contexts.get(trusted.orElse(""), TlsClient::trusting));
    SSLSocket secure =
        (SSLSocket)
            context
                .getSocketFactory()
                .createSocket(plain, AddressRange.withoutBrackets(host), port, true);
    SSLParameters parameters = secure.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    secure.setSSLParameters(parameters);
    secure.startHandshake();
    return secure;
  }

  private static SSLContext trusting(String pem) {
    try {
      if (pem.isEmpty()) {
        return SSLContext.getDefault();
      }
      KeyStore anchors = KeyStore.getInstance(KeyStore.getDefaultType());
      anchors.load(null, null);
      for (Certificate certificate :
          CertificateFactory.getInstance("X.509")
              .generateCertificates(new ByteArrayInputStream(pem.getBytes(UTF_8)))) {
        anchors.setCertificateEntry("ca" + anchors.size(), certificate);
      }
      if (anchors.size() == 0) {
        throw new GeneralSecurityException("there is no certificate");
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(anchors);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw ErrorKind.INVALID.error("the CA certificates are not valid PEM: %s", e.getMessage());
    }
  }
}

package io.davit.plugins.glusterfs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * How to reach a Heketi server. A volume records this under the names of the class's parameters.
 *
 * @param user empty if authentication is off
 */
record HeketiAccess(
    URI url, Optional<String> user, Optional<ObjectRef> secret, Optional<String> certificates) {

  static HeketiAccess of(Parameters parameters) {
    URI url = parameters.get(ClassParameters.REST_URL);
    Optional<String> certificates = parameters.find(ClassParameters.REST_CA);
    if (certificates.isPresent() && !url.getScheme().equalsIgnoreCase("https")) {
      throw ErrorKind.INVALID.error("restca needs a resturl that starts with https://");
    }
    if (!parameters.get(ClassParameters.AUTH_ENABLED)) {
      return new HeketiAccess(url, Optional.empty(), Optional.empty(), certificates);
    }
    return new HeketiAccess(
        url,
        Optional.of(parameters.get(ClassParameters.REST_USER)),
        ClassParameters.SECRET
            .find(parameters)
            .or(() -> parameters.find(ClassParameters.REST_USER_KEY)),
        certificates);
  }

  static HeketiAccess of(Volume volume) {
    Parameters recorded = ClassParameters.recorded(volume);
    if (!ClassParameters.usesHeketi(recorded)) {
      throw ErrorKind.UNSUPPORTED.error(
          "volume %s records no Heketi server: name one in the annotation %sresturl",
          volume.name(), Volume.OVERRIDE_PREFIX);
    }
    return of(recorded);
  }

  Map<String, String> attributes() {
    Map<String, String> attributes = new HashMap<>();
    attributes.put(ClassParameters.REST_URL.name(), url.toString());
    user.ifPresentOrElse(
        name -> attributes.put(ClassParameters.REST_USER.name(), name),
        () -> attributes.put(ClassParameters.AUTH_ENABLED.name(), "false"));
    secret.ifPresent(
        ref -> {
          attributes.put(ClassParameters.SECRET.name().name(), ref.name());
          attributes.put(ClassParameters.SECRET.namespace().name(), ref.namespace());
        });
    certificates.ifPresent(pem -> attributes.put(ClassParameters.REST_CA.name(), pem));
    return attributes;
  }

  /** Never repeats the text, which may hold a password. */
  static URI parseUrl(String text) {
    StorageException refusal =
        ErrorKind.INVALID.error("write it as http://HOST:PORT or https://HOST:PORT");
    String trimmed = text.strip();
    URI url;
    try {
      url = new URI(trimmed.endsWith("/") ? trimmed.substring(0, trimmed.length() - 1) : trimmed);
    } catch (URISyntaxException e) {
      throw refusal;
    }
    if (url.getHost() == null
        || url.getPort() > 65535
        || !String.valueOf(url.getScheme()).matches("(?i)https?")) {
      throw refusal;
    }
    if (url.getUserInfo() != null || url.getQuery() != null || url.getFragment() != null) {
      throw ErrorKind.INVALID.error("it may hold no user, password, query or fragment");
    }
    return url;
  }

  static String parseCertificates(String pem) {
    StorageException refusal = ErrorKind.INVALID.error("it must be PEM certificates, and no key");
    try {
      InputStream bytes = new ByteArrayInputStream(pem.getBytes(UTF_8));
      if (pem.contains("PRIVATE KEY")
          || CertificateFactory.getInstance("X.509").generateCertificates(bytes).isEmpty()) {
        throw refusal;
      }
      return pem;
    } catch (CertificateException e) {
      throw refusal.withCause(e);
    }
  }
}

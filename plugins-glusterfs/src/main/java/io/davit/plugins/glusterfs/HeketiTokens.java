package io.davit.plugins.glusterfs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.Request;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.host.Secrets;
import java.security.GeneralSecurityException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Signs one call's requests. A token is good for one method and path only. */
final class HeketiTokens {
  private static final Duration LIFETIME = Duration.ofMinutes(5);

  /** Old servers refuse a token from a clock that is even a second ahead of theirs. */
  private static final Duration BACKDATE = Duration.ofSeconds(60);

  private static final String HEADER = "{\"alg\":\"HS256\",\"typ\":\"JWT\"}";

  private final HeketiAccess access;
  private final Request request;
  private final Secrets secrets;
  private final Clock clock;
  private Optional<Secret> key;

  HeketiTokens(HeketiAccess access, Request request, Secrets secrets, Clock clock) {
    this.access = access;
    this.request = request;
    this.secrets = secrets;
    this.clock = clock;
    key = readKey();
  }

  /** Returns a token, or empty if there is no key. */
  Optional<String> sign(String method, String path) {
    if (key.isEmpty()) {
      return Optional.empty();
    }
    Instant now = clock.instant();
    ObjectNode claims =
        HeketiJson.object()
            .put("iss", access.user().orElseThrow())
            .put("iat", now.minus(BACKDATE).getEpochSecond())
            .put("exp", now.plus(LIFETIME).getEpochSecond())
            .put("qsh", Names.digest(method + "&" + path, 64));
    String content = encode(HEADER.getBytes(UTF_8)) + "." + encode(HeketiJson.bytes(claims));
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key.get().revealBytes(), mac.getAlgorithm()));
      return Optional.of(content + "." + encode(mac.doFinal(content.getBytes(UTF_8))));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has HMAC-SHA256", e);
    }
  }

  /** Reads the key afresh, and returns whether it has changed. */
  boolean renewKey() {
    Optional<Secret> old = key;
    keyOrigin().ifPresent(secrets::invalidate);
    key = readKey();
    return !key.equals(old);
  }

  /** Returns what to check after a refusal. */
  String advice() {
    if (key.isEmpty()) {
      return "it wants a key: set secretName and secretNamespace, with restauthenabled left true";
    }
    String theKey = "the key" + keyOrigin().map(ref -> " in Secret " + ref).orElse("");
    if (key.get().reveal().endsWith("\n")) {
      return theKey + " ends in a line break, which is usually a slip";
    }
    boolean isAdmin = access.user().equals(Optional.of("admin"));
    return "check " + theKey + (isAdmin ? "" : ", and that restuser is admin");
  }

  private Optional<ObjectRef> keyOrigin() {
    return request.secretOrigin().or(access::secret);
  }

  private Optional<Secret> readKey() {
    if (access.user().isEmpty()) {
      return Optional.empty();
    }
    return request
        .secret()
        .map(data -> keyIn(data, "the given Secret"))
        .or(() -> access.secret().map(ref -> keyIn(secrets.get(ref), "Secret " + ref)));
  }

  private static Secret keyIn(SecretData data, String name) {
    Map<String, Secret> entries = data.entries();
    if (entries.size() > 1 && !entries.containsKey("key")) {
      throw ErrorKind.INVALID.error("%s has several entries, and none is called \"key\"", name);
    }
    return data.find("key")
        .or(() -> entries.values().stream().findAny())
        .filter(value -> !value.isEmpty())
        .orElseThrow(
            () -> ErrorKind.INVALID.error("%s is empty: put Heketi's key under \"key\"", name));
  }

  private static String encode(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}

package io.davit.standin.heketi;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Checks a request's JSON Web Token as Heketi's middleware does. */
final class TokenCheck {
  private TokenCheck() {}

  static void verify(
      String header, String method, String path, Map<String, String> keys, Version version) {
    Refusal.when(header == null, 401, "Required authorization token not found");
    String[] words = header.split(" ");
    Refusal.when(
        words.length != 2 || !words[0].equalsIgnoreCase("bearer"),
        400,
        "Authorization header format must be Bearer {token}");
    String[] parts = words[1].split("\\.", -1);
    invalidIf(parts.length != 3, "token contains an invalid number of segments");
    try {
      String algorithm = segment(parts[0]).path("alg").asText();
      invalidIf(!algorithm.matches("HS(256|384|512)"), "Unexpected signing method: " + algorithm);
      JsonNode claims = segment(parts[1]);
      String issuer = claims.path("iss").asText();
      invalidIf(issuer.isEmpty(), "Token missing iss claim");
      invalidIf(!keys.containsKey(issuer), "Unknown user");
      Mac mac = Mac.getInstance("HmacSHA" + algorithm.substring(2));
      mac.init(new SecretKeySpec(keys.get(issuer).getBytes(UTF_8), mac.getAlgorithm()));
      invalidIf(
          !MessageDigest.isEqual(
              mac.doFinal((parts[0] + "." + parts[1]).getBytes(UTF_8)),
              Base64.getUrlDecoder().decode(parts[2])),
          "signature is invalid (client and server secrets may not match)");
      checkTimes(claims, version);
      byte[] hash =
          MessageDigest.getInstance("SHA-256").digest((method + "&" + path).getBytes(UTF_8));
      Refusal.when(
          !HexFormat.of().formatHex(hash).equals(claims.path("qsh").asText()),
          401,
          "Invalid qsh claim in token");
      Refusal.when(
          issuer.equals("user") && !path.equals("/volumes"), 401, "Administrator access required");
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      throw new Refusal(401, "Invalid JWT token: " + e.getMessage());
    }
  }

  private static void checkTimes(JsonNode claims, Version version) {
    long now = Instant.now().getEpochSecond();
    invalidIf(!claims.path("iat").isNumber(), "Token missing iat claim");
    invalidIf(claims.path("exp").asLong() < now, "Token is expired");
    invalidIf(
        claims.path("iat").asLong() > now + version.issueLeewaySeconds(),
        "Token used before issued (client and server clocks may differ)");
    invalidIf(claims.path("nbf").asLong() > now, "token is not valid yet");
  }

  private static JsonNode segment(String text) throws IOException {
    return Reply.JSON.readTree(Base64.getUrlDecoder().decode(text));
  }

  private static void invalidIf(boolean wrong, String why) {
    Refusal.when(wrong, 401, "Invalid JWT token: " + why);
  }
}

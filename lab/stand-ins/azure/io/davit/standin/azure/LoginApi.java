package io.davit.standin.azure;

import static io.davit.standin.azure.Refusal.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.Signature;
import java.security.cert.Certificate;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Entra ID's client-credentials grant, the token call of a machine's managed identity, and the list
 * of a cloud's addresses.
 */
final class LoginApi implements Api {
  static final String MANAGED_IDENTITY_PATH = "/metadata/identity/oauth2/token";
  static final String CLOUD_PATH = "/metadata/endpoints";

  private final Set<String> tokens = ConcurrentHashMap.newKeySet();
  private final String audience;
  private final Certificate clientCertificate;

  LoginApi(String audience, Certificate clientCertificate) {
    this.audience = audience;
    this.clientCertificate = clientCertificate;
  }

  boolean accepts(String authorization) {
    return authorization.startsWith("Bearer ") && tokens.contains(authorization.substring(7));
  }

  void revokeTokens() {
    tokens.clear();
  }

  @Override
  public Call identify(Incoming request) {
    if (request.path().equals(CLOUD_PATH)) {
      return Call.DESCRIBE_CLOUD;
    }
    boolean managed = request.path().equals(MANAGED_IDENTITY_PATH);
    require(request.method().equals(managed ? "GET" : "POST"), 405, "invalid_request");
    return managed ? Call.MANAGED_IDENTITY_TOKEN : Call.TOKEN;
  }

  @Override
  public Reply serve(Call call, Incoming request) {
    if (call == Call.DESCRIBE_CLOUD) {
      require(request.parameter("api-version").equals("2019-05-01"), 400, "invalid_request");
      return Reply.json(
          200, List.of(cloud("Another", "https://127.0.0.1:1"), cloud("StandIn", audience)));
    }
    Object lifetime;
    if (call == Call.TOKEN) {
      checkClient(request);
      lifetime = 3599;
    } else {
      checkMachine(request);
      lifetime = "3599";
    }
    String token = "token-" + UUID.randomUUID();
    tokens.add(token);
    return Reply.json(
        200, Map.of("token_type", "Bearer", "access_token", token, "expires_in", lifetime));
  }

  private static Map<String, Object> cloud(String name, String address) {
    return Map.of(
        "name",
        name,
        "resourceManager",
        address + "/",
        "authentication",
        Map.of("loginEndpoint", address + "/", "audiences", List.of(address)),
        "suffixes",
        Map.of("storage", AzureStandIn.STORAGE_SUFFIX));
  }

  private void checkMachine(Incoming request) {
    require(request.header("metadata").equals("true"), 400, "invalid_request");
    require(request.parameter("api-version").equals("2018-02-01"), 400, "invalid_request");
    require(request.parameter("resource").equals(audience), 400, "invalid_resource");
    require(
        Set.of("", AzureStandIn.CLIENT).contains(request.parameter("client_id")),
        400,
        "invalid_request");
  }

  private void checkClient(Incoming request) {
    Map<String, String> form = Incoming.decode(request.body());
    require(
        request.path().equals("/" + AzureStandIn.TENANT + "/oauth2/v2.0/token"),
        400,
        "invalid_tenant");
    require("client_credentials".equals(form.get("grant_type")), 400, "unsupported_grant_type");
    require(AzureStandIn.CLIENT.equals(form.get("client_id")), 400, "unauthorized_client");
    require(
        List.of(form.getOrDefault("scope", "").split(" ")).contains(audience + "/.default"),
        400,
        "invalid_scope");
    String assertion = form.getOrDefault("client_assertion", "");
    require(
        AzureStandIn.CLIENT_SECRET.equals(form.get("client_secret"))
            || assertion.equals(AzureStandIn.FEDERATED_TOKEN)
            || isSignedByClient(assertion),
        401,
        "invalid_client");
  }

  private boolean isSignedByClient(String jwt) {
    int dot = jwt.lastIndexOf('.');
    try {
      Signature signature = Signature.getInstance("SHA256withRSA");
      signature.initVerify(clientCertificate.getPublicKey());
      signature.update(jwt.substring(0, Math.max(dot, 0)).getBytes(UTF_8));
      return signature.verify(Base64.getUrlDecoder().decode(jwt.substring(dot + 1)));
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      return false;
    }
  }

  @Override
  public Reply describe(Refusal refusal) {
    return Reply.json(
        refusal.status,
        Map.of("error", refusal.code, "error_description", AzureStandIn.ERROR_TEXT));
  }
}

package io.davit.plugins.azurefile.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.azure.core.credential.AccessToken;
import com.azure.core.credential.TokenCredential;
import com.azure.core.credential.TokenRequestContext;
import com.azure.identity.AadCredentialBuilderBase;
import com.azure.identity.ClientAssertionCredentialBuilder;
import com.azure.identity.ClientCertificateCredentialBuilder;
import com.azure.identity.ClientSecretCredentialBuilder;
import io.davit.api.ErrorKind;
import io.davit.api.host.Http;
import io.davit.api.host.HttpResponse;
import io.davit.plugins.azurefile.model.Identity;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.TimeUnit;

/** Gets one access token for an identity. */
final class SignIn {
  private final Identity identity;
  private final String audience;
  private final Http http;

  SignIn(Identity identity, String audience, Http http) {
    this.identity = identity;
    this.audience = audience;
    this.http = request -> accepted(http.send(request));
  }

  AccessToken token() {
    return new Step("sign in to Azure", "", false)
        .call(
            () -> {
              AccessToken token =
                  identity instanceof Identity.Managed managed
                      ? askMachine(managed)
                      : credential()
                          .getTokenSync(
                              new TokenRequestContext().addScopes(audience + "/.default"));
              if (!token.getToken().matches("[-._~+/=\\w]+")) {
                throw new IllegalStateException("not a bearer token");
              }
              return token;
            });
  }

  private TokenCredential credential() {
    if (identity instanceof Identity.Password id) {
      return common(new ClientSecretCredentialBuilder(), id.tenant(), id.client())
          .clientSecret(id.secret().reveal())
          .build();
    }
    if (identity instanceof Identity.Certificate id) {
      byte[] file = read(id.file());
      if (!new String(file, UTF_8).contains("-----BEGIN PRIVATE KEY-----")) {
        checkPkcs12(file, id);
      }
      return common(new ClientCertificateCredentialBuilder(), id.tenant(), id.client())
          .pfxCertificate(new ByteArrayInputStream(file))
          .clientCertificatePassword(id.password().reveal())
          .build();
    }
    Identity.Workload id = (Identity.Workload) identity;
    String assertion = new String(read(id.file()), UTF_8).strip();
    return common(new ClientAssertionCredentialBuilder(), id.tenant(), id.client())
        .clientAssertion(() -> assertion)
        .build();
  }

  private <B extends AadCredentialBuilderBase<B>> B common(
      B builder, String tenant, String client) {
    return builder
        .authorityHost(identity.issuer().origin().toString())
        .tenantId(tenant)
        .clientId(client)
        // Instance discovery would contact the public Azure cloud even to sign in to another cloud.
        .disableInstanceDiscovery()
        .executorService(new CallingThread())
        .pipeline(Transport.pipeline(identity.issuer(), http));
  }

  /**
   * The SDK's credential for this takes its address from the process environment alone, and keeps
   * tokens in a static cache from which one that Azure has refused cannot be dropped.
   */
  private AccessToken askMachine(Identity.Managed managed) {
    String query =
        "api-version=2018-02-01&resource="
            + URLEncoder.encode(audience, UTF_8)
            + managed
                .id()
                .map(
                    id ->
                        (id.contains("/") ? "&msi_res_id=" : "&client_id=")
                            + URLEncoder.encode(id, UTF_8))
                .orElse("");
    URI uri = managed.issuer().origin().resolve("/metadata/identity/oauth2/token?" + query);
    // The service tells machines apart by their connections, so a proxy would get its own token.
    HttpResponse reply =
        http.send(
            Transport.directRequest(managed.issuer(), "GET", uri)
                .header(PatientHttp.METADATA_HEADER, "true")
                .build());
    Map<String, String> fields = Json.fields(reply.text()).orElseThrow();
    return new AccessToken(
        fields.getOrDefault("access_token", ""),
        OffsetDateTime.now(ZoneOffset.UTC)
            .plusSeconds(Long.parseLong(fields.getOrDefault("expires_in", ""))));
  }

  private HttpResponse accepted(HttpResponse reply) {
    if (reply.status() == 200) {
      return Json.wellFormed(reply);
    }
    Map<String, String> fields = Json.fields(reply.text()).orElse(Map.of());
    String code = fields.getOrDefault("error", "");
    boolean updating =
        identity instanceof Identity.Managed && PatientHttp.UPDATING.contains(reply.status());
    if (updating || reply.status() >= 500 || !code.matches("\\w{1,80}")) {
      throw ErrorKind.UNAVAILABLE.error(
          "%s answered %d", identity.issuer().origin(), reply.status());
    }
    throw ErrorKind.DENIED
        .error("the credentials were refused (%s): check %s", code, suspects())
        .withDetail(fields.getOrDefault("error_description", code));
  }

  private String suspects() {
    if (identity instanceof Identity.Managed) {
      return "that this machine has the identity, and userAssignedIdentityID";
    }
    if (identity instanceof Identity.Workload) {
      return "the tenant, the client id and its federated credential";
    }
    return "tenantId, aadClientId and the client's secret or certificate, or the AZURE_* variables that replace them";
  }

  private static void checkPkcs12(byte[] file, Identity.Certificate id) {
    try {
      KeyStore.getInstance("PKCS12")
          .load(new ByteArrayInputStream(file), id.password().reveal().toCharArray());
    } catch (IOException | GeneralSecurityException e) {
      throw ErrorKind.INVALID.error(
          "%s is neither PEM with a PKCS #8 key, nor PKCS #12 that aadClientCertPassword opens",
          id.file());
    }
  }

  private static byte[] read(Path file) {
    try {
      return Files.readAllBytes(file);
    } catch (IOException e) {
      throw ErrorKind.UNAVAILABLE.error("%s cannot be read", file).withCause(e);
    }
  }

  /** Keeps the sign-in library on the thread that has the call's deadline. */
  private static final class CallingThread extends AbstractExecutorService {
    @Override
    public void execute(Runnable task) {
      task.run();
    }

    @Override
    public void shutdown() {}

    @Override
    public List<Runnable> shutdownNow() {
      return List.of();
    }

    @Override
    public boolean isShutdown() {
      return false;
    }

    @Override
    public boolean isTerminated() {
      return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
      return false;
    }
  }
}

package io.davit.plugins.azurefile;

import static io.davit.plugins.azurefile.CloudConfig.field;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.plugins.azurefile.CloudConfig.Author;
import io.davit.plugins.azurefile.model.Endpoint;
import io.davit.plugins.azurefile.model.Identity;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Chooses whom a cloud configuration signs in as, in the cloud provider's order. */
final class Identities {
  private static final String METADATA_SERVICE = "http://169.254.169.254";
  private static final String TOKEN_VARIABLE = "AZURE_FEDERATED_TOKEN_FILE";

  /** The environment variables that replace fields. The workload identity webhook sets most. */
  private static final Map<String, String> FIELD_BY_VARIABLE =
      Map.ofEntries(
          Map.entry("AZURE_TENANT_ID", "tenantId"),
          Map.entry("AZURE_CLIENT_ID", "aadClientId"),
          Map.entry("AZURE_CLIENT_SECRET", "aadClientSecret"),
          Map.entry(TOKEN_VARIABLE, "aadFederatedTokenFile"));

  private Identities() {}

  static Identity of(
      Map<String, String> written, Author author, Map<String, String> environment, Endpoint login) {
    Map<String, String> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    fields.putAll(written);
    boolean managed = isOn(fields, "useManagedIdentityExtension");
    boolean workload = isOn(fields, "useFederatedWorkloadIdentityExtension");
    boolean ownPrincipal =
        !managed
            && !workload
            && (fields.containsKey("aadClientSecret") || fields.containsKey("aadClientCertPath"));
    // A principal that was given to Davit stands, since the variables may be another program's.
    if (author == Author.CLUSTER || (author.ownsProcess() && !ownPrincipal)) {
      FIELD_BY_VARIABLE.forEach(
          (name, field) ->
              variable(environment, name).ifPresent(value -> fields.put(field, value)));
      workload |= variable(environment, TOKEN_VARIABLE).isPresent();
    }
    if (!managed && !workload && fields.containsKey("aadClientSecret")) {
      return new Identity.Password(
          login, tenant(fields), client(fields), field(fields, "aadClientSecret", Secret::of));
    }
    if (!author.ownsProcess()) {
      // With any other identity, the configuration's author could send this process's token or
      // files to any address.
      throw ErrorKind.DENIED.error(
          "it must sign in with aadClientSecret alone. Other identities need "
              + CloudConfig.TRUSTED_PLACES);
    }
    if (workload) {
      return new Identity.Workload(
          login, tenant(fields), client(fields), field(fields, "aadFederatedTokenFile", Path::of));
    }
    if (managed) {
      String address =
          variable(environment, "AZURE_POD_IDENTITY_AUTHORITY_HOST").orElse(METADATA_SERVICE);
      return new Identity.Managed(
          new Endpoint(Endpoint.origin(address, "https?"), login.certificates(), true),
          Optional.ofNullable(fields.get("userAssignedIdentityID")));
    }
    if (fields.containsKey("aadClientCertPath")) {
      return new Identity.Certificate(
          login,
          tenant(fields),
          client(fields),
          field(fields, "aadClientCertPath", Path::of),
          Secret.of(fields.getOrDefault("aadClientCertPassword", "")));
    }
    throw ErrorKind.INVALID.error(
        "it names no identity: set aadClientSecret, aadClientCertPath,"
            + " useFederatedWorkloadIdentityExtension or useManagedIdentityExtension");
  }

  private static String tenant(Map<String, String> fields) {
    return field(fields, "tenantId", AzureNames::id);
  }

  private static String client(Map<String, String> fields) {
    return field(fields, "aadClientId", AzureNames::id);
  }

  private static Optional<String> variable(Map<String, String> environment, String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
  }

  /** The cloud provider reads YAML 1.1, which has several words for true. */
  private static boolean isOn(Map<String, String> fields, String name) {
    return fields.getOrDefault(name, "").matches("(?i)true|yes|y|on");
  }
}

package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.Secret;
import io.davit.api.StorageException;
import io.davit.plugins.azurefile.model.Endpoint;
import io.davit.plugins.azurefile.model.Identity;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.sdk.Json;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The Kubernetes cloud provider's {@code azure.json}. */
record CloudConfig(
    Cloud cloud,
    Endpoint manager,
    Identity identity,
    String subscription,
    Optional<String> defaultGroup,
    Optional<String> defaultLocation)
    implements Credentials {

  /** Who can have written a configuration, which decides what it may ask for. */
  enum Author {
    /** It is one of this process's own files. */
    PROCESS,
    /** It is a Secret in a namespace that tenants cannot write. */
    OPERATOR,
    /** A caller handed it in, so it must bring its own client secret. */
    CALLER,
    /** It is a Secret that a tenant may write, so it cannot name addresses either. */
    TENANT;

    boolean ownsProcess() {
      return this == PROCESS || this == OPERATOR;
    }
  }

  private static final String TRUSTED_PLACES =
      "AZURE_CREDENTIAL_FILE, or a Secret in kube-system or Davit's own namespace (other than default)";
  private static final String METADATA_SERVICE = "http://169.254.169.254";

  static CloudConfig parse(String json, Author author, Map<String, String> environment) {
    Map<String, String> fields = fields(json, author, environment);
    Cloud cloud = Cloud.of(fields);
    if (author == Author.TENANT && !cloud.isKnown()) {
      throw ErrorKind.DENIED.error("addresses of its own need " + TRUSTED_PLACES);
    }
    Function<URI, Endpoint> endpoint =
        origin ->
            new Endpoint(
                origin, Optional.ofNullable(fields.get("caCertificate")), author == Author.PROCESS);
    return new CloudConfig(
        cloud,
        endpoint.apply(cloud.manager()),
        identity(fields, author, environment, endpoint.apply(cloud.login())),
        field(fields, "subscriptionId", AzureNames::id),
        optionalField(fields, "resourceGroup", AzureNames::resourceGroup),
        optionalField(fields, "location", AzureNames::location));
  }

  /** Reads the fields, and for Azure Stack those of the cloud provider's environment file. */
  static Map<String, String> fields(String json, Author author, Map<String, String> environment) {
    Map<String, String> fields = object(json);
    String file = environment.getOrDefault("AZURE_ENVIRONMENT_FILEPATH", "");
    if (author.ownsProcess()
        && !file.isEmpty()
        && "AzureStackCloud".equalsIgnoreCase(fields.get("cloud"))) {
      object(read(file)).forEach(fields::putIfAbsent);
    }
    return fields;
  }

  private static Map<String, String> object(String json) {
    return Json.fields(json).orElseThrow(() -> ErrorKind.INVALID.error("it is not a JSON object"));
  }

  static String read(String file) {
    try {
      return Files.readString(Path.of(file));
    } catch (IOException e) {
      throw ErrorKind.UNAVAILABLE.error("%s cannot be read", file).withCause(e);
    }
  }

  private static Identity identity(
      Map<String, String> fields, Author author, Map<String, String> environment, Endpoint login) {
    boolean managed = Boolean.parseBoolean(fields.get("useManagedIdentityExtension"));
    boolean workload = Boolean.parseBoolean(fields.get("useFederatedWorkloadIdentityExtension"));
    if (!managed && !workload && fields.containsKey("aadClientSecret")) {
      return new Identity.Password(
          login, tenant(fields), client(fields), field(fields, "aadClientSecret", Secret::of));
    }
    if (!author.ownsProcess()) {
      // With any other identity, the configuration's author could send this process's token or
      // files to any address.
      throw ErrorKind.DENIED.error(
          "it must sign in with aadClientSecret alone. Other identities need " + TRUSTED_PLACES);
    }
    if (!managed && !workload && fields.containsKey("aadClientCertPath")) {
      return new Identity.Certificate(
          login,
          tenant(fields),
          client(fields),
          field(fields, "aadClientCertPath", Path::of),
          Secret.of(fields.getOrDefault("aadClientCertPassword", "")));
    }
    if (workload || environment.containsKey("AZURE_FEDERATED_TOKEN_FILE")) {
      // These are what the workload identity webhook gives a pod.
      Map.of(
              "AZURE_TENANT_ID", "tenantId",
              "AZURE_CLIENT_ID", "aadClientId",
              "AZURE_FEDERATED_TOKEN_FILE", "aadFederatedTokenFile")
          .forEach(
              (variable, name) ->
                  Optional.ofNullable(environment.get(variable))
                      .ifPresent(value -> fields.put(name, value)));
      return new Identity.Workload(
          login, tenant(fields), client(fields), field(fields, "aadFederatedTokenFile", Path::of));
    }
    if (managed) {
      String address =
          environment.getOrDefault("AZURE_POD_IDENTITY_AUTHORITY_HOST", METADATA_SERVICE);
      return new Identity.Managed(
          new Endpoint(Endpoint.origin(address, "https?"), login.certificates(), true),
          Optional.ofNullable(fields.get("userAssignedIdentityID")));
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

  static <T> T field(Map<String, String> fields, String name, Function<String, T> parser) {
    return optionalField(fields, name, parser)
        .orElseThrow(() -> ErrorKind.INVALID.error("%s is missing", name));
  }

  private static <T> Optional<T> optionalField(
      Map<String, String> fields, String name, Function<String, T> parser) {
    try {
      return Optional.ofNullable(fields.get(name)).map(parser);
    } catch (StorageException | InvalidPathException e) {
      // Do not quote the value: it may be a secret that was put in the wrong field.
      throw ErrorKind.INVALID.error(
          "%s is not valid%s", name, name.endsWith("Endpoint") ? ": " + e.getMessage() : "");
    }
  }

  /** Returns the resource group that a class or volume names, or else the default one. */
  ResourceGroup group(Parameters parameters, Optional<String> recordedSubscription) {
    return group(
        recordedSubscription.orElse(subscription),
        setting(parameters, ClassParameters.RESOURCE_GROUP, defaultGroup));
  }

  ResourceGroup group(String subscriptionId, String name) {
    return new ResourceGroup(manager, identity, cloud.audience(), subscriptionId, name);
  }

  String location(Parameters parameters) {
    return setting(parameters, ClassParameters.LOCATION, defaultLocation);
  }

  private static String setting(
      Parameters parameters, Parameter<String> parameter, Optional<String> configured) {
    return parameters
        .find(parameter)
        .or(() -> configured)
        .orElseThrow(
            () ->
                ErrorKind.INVALID.error(
                    "set %s in the class or in the cloud configuration", parameter.name()));
  }
}

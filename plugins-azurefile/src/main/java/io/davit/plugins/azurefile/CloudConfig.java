package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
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
    /** It is the file that AZURE_CREDENTIAL_FILE names. */
    PROCESS,
    /** It is a Secret that was given to Davit, in a namespace that tenants cannot write. */
    OPERATOR,
    /** It is the cluster's own configuration, which Microsoft's driver reads too. */
    CLUSTER,
    /** A caller handed it in, so it must bring its own client secret. */
    CALLER,
    /** It is a Secret that a tenant may write, so it cannot name addresses either. */
    TENANT;

    boolean ownsProcess() {
      return this == PROCESS || this == OPERATOR || this == CLUSTER;
    }
  }

  /** Asks a Resource Manager for the other addresses of the cloud that has this name. */
  interface Directory {
    Map<String, String> describe(Endpoint manager, String cloud);
  }

  static final String TRUSTED_PLACES =
      "AZURE_CREDENTIAL_FILE, or a Secret in kube-system or Davit's own namespace (other than default)";

  static CloudConfig parse(
      String text, Author author, Map<String, String> environment, Directory directory) {
    Map<String, String> fields = fields(text, author, environment);
    Cloud cloud = cloud(fields, author, directory);
    // An address that only a server has named is not the operator's own.
    boolean ownLogin = cloud.isKnown() || fields.containsKey("activeDirectoryEndpoint");
    Endpoint login = endpoint(cloud.login(), fields, author == Author.PROCESS && ownLogin);
    return new CloudConfig(
        cloud,
        endpoint(cloud.manager(), fields, author == Author.PROCESS),
        Identities.of(fields, author, environment, login),
        field(fields, "subscriptionId", AzureNames::id),
        optionalField(fields, "resourceGroup", AzureNames::resourceGroup),
        optionalField(fields, "location", AzureNames::location));
  }

  static Cloud cloud(Map<String, String> fields, Author author, Directory directory) {
    Cloud cloud =
        Cloud.of(
            fields,
            manager -> {
              refuseTenant(author);
              return directory.describe(
                  endpoint(manager, fields, author == Author.PROCESS),
                  fields.getOrDefault("cloud", "AzureStackCloud"));
            });
    if (!cloud.isKnown()) {
      refuseTenant(author);
    }
    return cloud;
  }

  private static void refuseTenant(Author author) {
    if (author == Author.TENANT) {
      throw ErrorKind.DENIED.error("addresses of its own need " + TRUSTED_PLACES);
    }
  }

  private static Endpoint endpoint(URI origin, Map<String, String> fields, boolean operators) {
    return new Endpoint(origin, Optional.ofNullable(fields.get("caCertificate")), operators);
  }

  /** Reads the fields, and for a custom cloud those of the cloud provider's environment file. */
  static Map<String, String> fields(String text, Author author, Map<String, String> environment) {
    Map<String, String> fields = object(text);
    String file = environment.getOrDefault("AZURE_ENVIRONMENT_FILEPATH", "");
    if (author.ownsProcess()
        && !file.isEmpty()
        && "AzureStackCloud".equalsIgnoreCase(fields.get("cloud"))) {
      object(read(file)).forEach(fields::putIfAbsent);
    }
    return fields;
  }

  private static Map<String, String> object(String text) {
    return Json.fields(text)
        .or(() -> Yaml.fields(text))
        .orElseThrow(() -> ErrorKind.INVALID.error("it is not a JSON object or a YAML mapping"));
  }

  static String read(String file) {
    try {
      return Files.readString(Path.of(file));
    } catch (IOException e) {
      throw ErrorKind.UNAVAILABLE.error("%s cannot be read", file).withCause(e);
    }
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
  ResourceGroup group(Parameters parameters) {
    return group(
        parameters.find(ClassParameters.SUBSCRIPTION).orElse(subscription),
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

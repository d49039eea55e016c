package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Request;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.davit.api.host.Host;
import io.davit.api.host.Secrets;
import io.davit.plugins.azurefile.sdk.CloudMetadata;
import jakarta.inject.Inject;
import jakarta.inject.Provider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Finds the credentials for a call: its Secret, or else the first of the default places. */
final class CredentialSource {
  private static final String FILE_VARIABLE = "AZURE_CREDENTIAL_FILE";
  private static final String DEFAULT_SECRET = "azure-cloud-provider";
  private static final List<String> CONFIG_KEYS = List.of("cloud-config", "azure.json");

  private final Host host;
  private final Secrets secrets;
  private final Map<String, String> environment;
  private final Path nodeConfig;
  private final CloudConfig.Directory directory;

  @Inject
  CredentialSource(
      Host host, Secrets secrets, Environment environment, Provider<CloudMetadata> metadata) {
    this.host = host;
    this.secrets = secrets;
    this.environment = environment.variables();
    this.nodeConfig = environment.nodeConfig();
    this.directory = (manager, cloud) -> metadata.get().describe(manager, cloud);
  }

  /**
   * Does repeatable work with a call's credentials. If Azure refuses a Secret that was cached and
   * has changed since, as after a rotation, the work is done again.
   */
  <T> T use(Request request, Function<Credentials, T> work) {
    Optional<ObjectRef> stored = request.secretOrigin();
    // An empty Secret counts as none, unless a tenant could so borrow the default credentials.
    boolean tenants = stored.filter(ref -> !isOperators(ref.namespace())).isPresent();
    Optional<SecretData> given =
        request.secret().filter(data -> tenants || !data.entries().isEmpty());
    if (given.isEmpty()) {
      return file().isPresent()
          ? work.apply(fromFile(file().get(), CloudConfig.Author.PROCESS, FILE_VARIABLE))
          : useDefault(work);
    }
    return stored.isPresent()
        ? useStored(stored.get(), given.get(), CloudConfig.Author.OPERATOR, work)
        : work.apply(fromSecret(given.get(), CloudConfig.Author.CALLER, "the Secret"));
  }

  /** Returns the suffix of account hosts in the cloud that this machine is configured for. */
  String storageSuffix() {
    if (file().isEmpty()) {
      return Cloud.PUBLIC.storageSuffix();
    }
    try {
      CloudConfig.Author author = CloudConfig.Author.PROCESS;
      Map<String, String> fields =
          CloudConfig.fields(CloudConfig.read(file().get()), author, environment);
      return CloudConfig.cloud(fields, author, directory).storageSuffix();
    } catch (StorageException e) {
      throw e.in(FILE_VARIABLE);
    }
  }

  /** Looks in Davit's namespace, and then where Microsoft's driver does. */
  private <T> T useDefault(Function<Credentials, T> work) {
    ObjectRef own = ObjectRef.of(host.namespace(), DEFAULT_SECRET);
    Optional<SecretData> data = secrets.find(own);
    if (data.isPresent()) {
      return useStored(own, data.get(), CloudConfig.Author.OPERATOR, work);
    }
    ObjectRef clusters = ObjectRef.of("kube-system", DEFAULT_SECRET);
    String unreadable = "";
    try {
      data = secrets.find(clusters);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      unreadable = ". Davit may not read Secret " + clusters;
    }
    if (data.isPresent()) {
      return useStored(clusters, data.get(), CloudConfig.Author.CLUSTER, work);
    }
    if (Files.isReadable(nodeConfig)) {
      return work.apply(
          fromFile(nodeConfig.toString(), CloudConfig.Author.CLUSTER, nodeConfig.toString()));
    }
    throw ErrorKind.DENIED.error(
        "there are no Azure credentials: name a Secret in the class with"
            + " csi.storage.k8s.io/provisioner-secret-name, set %s, or apply Secret %s%s",
        FILE_VARIABLE, own, unreadable);
  }

  private <T> T useStored(
      ObjectRef ref, SecretData data, CloudConfig.Author ifTrusted, Function<Credentials, T> work) {
    CloudConfig.Author author =
        isOperators(ref.namespace()) ? ifTrusted : CloudConfig.Author.TENANT;
    try {
      return work.apply(fromSecret(data, author, "Secret " + ref));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      secrets.invalidate(ref);
      SecretData fresh = secrets.find(ref).filter(now -> !now.equals(data)).orElseThrow(() -> e);
      return work.apply(fromSecret(fresh, author, "Secret " + ref));
    }
  }

  /**
   * The namespace "default" is never trusted: Davit runs there if none was chosen, but so do
   * tenants.
   */
  private boolean isOperators(String namespace) {
    return namespace.equals("kube-system")
        || (namespace.equals(host.namespace()) && !namespace.equals("default"));
  }

  private Credentials fromSecret(SecretData data, CloudConfig.Author author, String place) {
    Optional<Secret> config = CONFIG_KEYS.stream().flatMap(k -> data.find(k).stream()).findFirst();
    if (config.isEmpty() && data.find(AccountKey.KEY).isEmpty()) {
      throw ErrorKind.INVALID.error(
          "%s needs either %s, or %s and %s; its keys are %s",
          place, CONFIG_KEYS.get(0), AccountKey.NAME, AccountKey.KEY, data.entries().keySet());
    }
    try {
      return config.isPresent()
          ? CloudConfig.parse(config.get().reveal(), author, environment, directory)
          : new AccountKey(data);
    } catch (StorageException e) {
      throw e.in("the cloud configuration in " + place);
    }
  }

  private Credentials fromFile(String file, CloudConfig.Author author, String place) {
    try {
      return CloudConfig.parse(CloudConfig.read(file), author, environment, directory);
    } catch (StorageException e) {
      throw e.in(place);
    }
  }

  private Optional<String> file() {
    return Optional.ofNullable(environment.get(FILE_VARIABLE)).filter(name -> !name.isEmpty());
  }
}

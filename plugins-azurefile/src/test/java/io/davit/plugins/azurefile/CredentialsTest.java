package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Http;
import io.davit.core.Intent;
import io.davit.core.SecretSource;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Call;
import io.davit.standin.azure.Fault;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CredentialsTest extends AzureTestBase {
  private static final Map<String, Object> MANAGED =
      Map.of(
          "useManagedIdentityExtension",
          true,
          "aadClientSecret",
          "msi",
          "userAssignedIdentityID",
          AzureStandIn.CLIENT);

  @Test
  void aManagedIdentityComesFromTheCredentialFile() throws IOException {
    useFile(MANAGED);

    davit.delete(provision(bareClaim("a")));

    assertThat(azure.requests(Call.MANAGED_IDENTITY_TOKEN)).hasSize(1);
    assertThat(azure.requests(Call.TOKEN)).isEmpty();
  }

  @Test
  void aWorkloadIdentityReadsItsTokenFileAtEachSignIn() throws IOException {
    useFile(Map.of("aadClientSecret", "", "aadClientId", ""));
    Path token = Files.writeString(folder.resolve("token"), "expired");
    ENVIRONMENT.put("AZURE_FEDERATED_TOKEN_FILE", token.toString());
    ENVIRONMENT.put("AZURE_CLIENT_ID", AzureStandIn.CLIENT);
    assertFails(ErrorKind.DENIED, () -> provision(bareClaim("a")), "federated credential");

    Files.writeString(token, AzureStandIn.FEDERATED_TOKEN + "\n");

    assertThat(share(provision(bareClaim("a")))).isNotNull();
  }

  @Test
  void aServicePrincipalCanHaveACertificate() throws IOException {
    Path file = folder.resolve("client.pfx");
    String password = azure.writeClientCertificate(file);
    Map<String, Object> config =
        new HashMap<>(Map.of("aadClientSecret", "", "aadClientCertPath", file.toString()));
    useFile(config);
    assertFails(ErrorKind.INVALID, () -> provision(bareClaim("a")), "aadClientCertPassword");

    config.put("aadClientCertPassword", password);
    useFile(config);

    assertThat(share(provision(bareClaim("a")))).isNotNull();
  }

  @Test
  void itsCertificateCanBePem() throws Exception {
    Path file = folder.resolve("client");
    char[] password = azure.writeClientCertificate(file).toCharArray();
    KeyStore keys = KeyStore.getInstance(file.toFile(), password);
    Files.writeString(
        file,
        pem("PRIVATE KEY", keys.getKey("key", password).getEncoded())
            + pem("CERTIFICATE", keys.getCertificate("key").getEncoded()));
    useFile(Map.of("aadClientSecret", "", "aadClientCertPath", file.toString()));

    assertThat(share(provision(bareClaim("a")))).isNotNull();
  }

  private static String pem(String label, byte[] content) {
    return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
        .formatted(label, Base64.getEncoder().encodeToString(content));
  }

  @Test
  void azureStacksAddressesCanComeFromItsEnvironmentFile() throws IOException {
    useFile(Map.of("resourceManagerEndpoint", "", "activeDirectoryEndpoint", ""));
    assertFails(
        ErrorKind.INVALID, () -> provision(bareClaim("a")), "resourceManagerEndpoint is missing");

    Path file = Files.writeString(folder.resolve("stack.json"), azure.cloudConfig(Map.of()));
    ENVIRONMENT.put("AZURE_ENVIRONMENT_FILEPATH", file.toString());

    assertThat(share(provision(bareClaim("a")))).isNotNull();
  }

  @ParameterizedTest
  @CsvSource({
    "'', management.azure.com, login.microsoftonline.com, core.windows.net",
    "AzureUSGovernmentCloud, management.usgovcloudapi.net, login.microsoftonline.us,"
        + " core.usgovcloudapi.net",
    "AzureUSGovernment, management.usgovcloudapi.net, login.microsoftonline.us, core.usgovcloudapi.net",
    "AZURECHINACLOUD, management.chinacloudapi.cn, login.chinacloudapi.cn, core.chinacloudapi.cn"
  })
  void theKnownCloudsNeedOnlyTheirName(String name, String manager, String login, String suffix) {
    Cloud known =
        new Cloud(
            URI.create("https://" + manager),
            URI.create("https://" + login),
            "https://management." + suffix + "/",
            suffix);

    assertThat(Cloud.of(name.isEmpty() ? Map.of() : Map.of("cloud", name), any -> Map.of()))
        .isEqualTo(known);
    assertThat(Cloud.of(Map.of("resourceManagerEndpoint", known.manager() + "/"), any -> Map.of()))
        .isEqualTo(known);
  }

  @Test
  void aCallersOwnSecretCannotBorrowThisProcesssIdentity() throws IOException {
    String file = Files.writeString(folder.resolve("token"), "private").toString();
    VolumeSpec trusted = withConfig("kube-system", azure.cloudConfig(MANAGED)).build();
    for (Map<String, Object> borrowing :
        List.<Map<String, Object>>of(
            MANAGED,
            Map.of("useFederatedWorkloadIdentityExtension", true, "aadFederatedTokenFile", file),
            Map.of("aadClientSecret", "", "aadClientCertPath", file))) {
      Volumes caller =
          davit.withSecret(SecretData.ofText(Map.of("azure.json", azure.cloudConfig(borrowing))));
      assertFails(ErrorKind.DENIED, () -> caller.provision(trusted), "aadClientSecret alone");
    }
    assertThat(azure.requests()).isEmpty();

    davit.provision(trusted);
    assertThat(davit.list(trusted)).hasSize(1);
  }

  @Test
  void aSecretThatATenantCanWriteNeitherRedirectsUsNorBorrowsOurIdentity() {
    assertFails(
        ErrorKind.DENIED,
        () -> provision(withConfig("team", azure.cloudConfig(Map.of()))),
        "addresses of its own");
    restart(builder -> builder.namespace("default"));
    assertFails(
        ErrorKind.DENIED,
        () -> provision(withConfig("default", azure.cloudConfig(Map.of()))),
        "addresses of its own");
    assertThat(azure.requests()).isEmpty();

    String managed = "{\"useManagedIdentityExtension\": true}";
    assertFails(
        ErrorKind.DENIED,
        () ->
            CloudConfig.parse(
                managed, CloudConfig.Author.TENANT, ENVIRONMENT, (manager, cloud) -> Map.of()),
        "aadClientSecret alone");
  }

  @Test
  void barredRangesHoldForSecretsAndClassesButNotForTheCredentialFile() throws IOException {
    restart(builder -> builder.barRange("127.0.0.0/8"));
    for (Way way : Way.values()) {
      assertFails(ErrorKind.DENIED, () -> provision(claim("a", way)), "127.0.0.1");
    }
    assertThat(azure.requests()).isEmpty();

    useFile(Map.of());

    assertThat(share(provision(bareClaim("b")))).isNotNull();
  }

  @ParameterizedTest
  @CsvSource({
    "aadClientSecret, wrong, DENIED, invalid_client",
    "tenantId, other, DENIED, invalid_tenant",
    "tenantId, ../x, INVALID, tenantId is not valid",
    "aadClientSecret, '', INVALID, names no identity",
    "subscriptionId, '', INVALID, subscriptionId is missing",
    "subscriptionId, other, UNAVAILABLE, no such subscription",
    "resourceGroup, '', INVALID, set resourceGroup",
    "resourceGroup, absent, NOT_FOUND, resource group does not exist",
    "location, moon, INVALID, no such location",
    "caCertificate, '', UNAVAILABLE, TLS",
    "activeDirectoryEndpoint, http://127.0.0.1, INVALID, https://HOST"
  })
  void aWrongConfigurationIsNamedAndCanBeAbandoned(
      String field, String value, ErrorKind kind, String words) {
    VolumeSpec spec = withConfig("davit-system", azure.cloudConfig(Map.of(field, value))).build();

    assertFails(kind, () -> davit.provision(spec), words);

    int requests = azure.requests().size();
    davit.abandon(spec);
    // A final failure has ended the intent already, so this abandon looks whether the name is
    // taken.
    assertThat(azure.requests().stream().skip(requests))
        .allMatch(sent -> sent.call() == Call.LIST_ACCOUNTS);
    assertThat(subscription.accounts()).isEmpty();
  }

  @Test
  void missingCredentialsSayWhereTheyCouldBe() {
    assertFails(
        ErrorKind.DENIED,
        () -> provision(bareClaim("a")),
        "provisioner-secret-name",
        "AZURE_CREDENTIAL_FILE",
        "davit-system/azure-cloud-provider");
    assertFails(ErrorKind.INVALID, () -> provision(withConfig("team", "[")), "not a JSON object");
    assertFails(
        ErrorKind.INVALID,
        () ->
            davit
                .withSecret(SecretData.ofText(Map.of("key", "x")))
                .provision(bareClaim("a").build()),
        "needs either cloud-config");
    ENVIRONMENT.put("AZURE_CREDENTIAL_FILE", folder.resolve("absent").toString());
    assertFails(ErrorKind.UNAVAILABLE, () -> provision(bareClaim("a")), "absent cannot be read");
  }

  @ParameterizedTest
  @CsvSource({
    "LIST_ACCOUNTS, storageAccounts/read",
    "CREATE_ACCOUNT, storageAccounts/write",
    "LIST_KEYS, storageAccounts/listKeys/action",
    "GET_SHARE, storageAccounts/fileServices/shares/read",
    "CREATE_SHARE, storageAccounts/fileServices/shares/write"
  })
  void aMissingRoleNamesThePermissionAndLeavesNoShareOrSecret(Call call, String permission) {
    azure.forbid(call);

    StorageException error =
        assertFails(
            ErrorKind.DENIED, () -> provision(claim("a")), permission, "resource group cluster");

    assertThat(error.detail().orElseThrow()).contains(AzureStandIn.ERROR_TEXT);
    davit.abandon(claim("a").build());
    assertThat(subscription.shares()).isEmpty();
    assertThat(store.secrets).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "azurestorageaccountkey, d3Jvbmc=, DENIED, account key was refused",
    "azurestorageaccountkey, not base64, INVALID, is not an account key",
    "azurestorageaccountname, Bad_Name, INVALID, not a storage account name"
  })
  void aWrongKeyIsNamedAndNotQuoted(String entry, String value, ErrorKind kind, String words) {
    Map<String, String> secret = new HashMap<>(azure.access(Way.ACCOUNT_KEY).secret());
    secret.put(entry, value);
    Volumes wrong = davit.withSecret(SecretData.ofText(secret));
    VolumeSpec spec = claim("a", Way.ACCOUNT_KEY).build();

    assertThat(assertFails(kind, () -> wrong.provision(spec), words))
        .message()
        .doesNotContain(value);

    wrong.abandon(spec);
    assertThat(subscription.shares()).isEmpty();
  }

  @Test
  void aRevokedTokenIsReplaced() {
    Volume volume = provision(claim("a"));
    azure.revokeTokens();

    davit.delete(volume);

    assertThat(azure.requests(Call.TOKEN)).hasSize(2);
    assertThat(subscription.shares()).isEmpty();
  }

  @Test
  void aVolumeKeepsItsSubscriptionAndGroupWhenTheDefaultsChange() throws IOException {
    useFile(Map.of());
    Volume volume = provision(bareClaim("a"));
    Intent intent = Intent.inMemory();
    davit.provision(bareClaim("b").build(), intent);
    useFile(Map.of("subscriptionId", "other", "resourceGroup", AzureStandIn.OTHER_GROUP));

    davit.delete(volume);
    davit.abandon(bareClaim("b").build(), intent);

    assertThat(subscription.shares()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"standin", ""})
  void aResourceManagerIsAskedForItsCloudsOtherAddresses(String name) throws IOException {
    Map<String, String> bare =
        Map.of("cloud", name, "activeDirectoryEndpoint", "", "storageEndpointSuffix", "");
    assertFails(
        ErrorKind.DENIED,
        () -> provision(withConfig("team", azure.cloudConfig(bare))),
        "addresses of its own");
    assertThat(azure.requests()).isEmpty();
    useFile(bare);
    azure.inject(Call.DESCRIBE_CLOUD, new Fault.Garbage(200, "<html>"));
    assertFails(
        ErrorKind.UNAVAILABLE, () -> provision(bareClaim("b")), "set activeDirectoryEndpoint");

    davit.delete(provision(bareClaim("b")));

    assertThat(azure.requests(Call.DESCRIBE_CLOUD)).hasSize(2);
  }

  @Test
  void aConfigurationCanBeYaml() {
    String yaml =
        """
        # As Helm charts write it.
        tags: {tenantId: wrong, list: [a, b]}
        resourceManagerEndpoint: &address %s
        activeDirectoryEndpoint: *address
        storageEndpointSuffix: stand-in.invalid
        caCertificate: |
        %s
        tenantID: %s
        subscriptionId: '%s'
        resourceGroup: cluster
        location: westeurope
        userAssignedIdentityID: null
        useManagedIdentityExtension: yes
        """
            .formatted(
                azure.address(),
                azure.access(Way.ACCOUNT_KEY).secret().get("ca.crt").indent(2),
                AzureStandIn.TENANT,
                AzureStandIn.SUBSCRIPTION);

    assertThat(share(provision(withConfig("kube-system", yaml)))).isNotNull();
    assertThat(Yaml.fields("aadClientSecret: 0123")).contains(Map.of("aadClientSecret", "0123"));
    assertThat(
            assertFails(
                ErrorKind.INVALID, () -> provision(withConfig("team", "a: \"hunter2")), "YAML"))
        .hasNoCause()
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aFederatedTokenWinsOverTheClustersSecret() throws IOException {
    putDefault("kube-system", Map.of("aadClientSecret", "retired"));
    Path token = Files.writeString(folder.resolve("token"), AzureStandIn.FEDERATED_TOKEN);
    ENVIRONMENT.put("AZURE_FEDERATED_TOKEN_FILE", token.toString());

    assertThat(share(provision(bareClaim("a")))).isNotNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET", "AZURE_FEDERATED_TOKEN_FILE"})
  void aPrincipalThatWasGivenToDavitIsNotReplacedByTheEnvironments(String variable)
      throws IOException {
    ENVIRONMENT.put(variable, "of-another-program");
    assertThat(share(provision(claim("a")))).isNotNull();

    putDefault("davit-system", Map.of());
    assertThat(share(provision(bareClaim("b")))).isNotNull();

    useFile(Map.of());
    assertThat(share(provision(bareClaim("c")))).isNotNull();
  }

  @Test
  void aTenantsEmptySecretDoesNotStandForTheClustersCredentials() {
    putDefault("kube-system", Map.of());
    ObjectRef empty = ObjectRef.of("team", "config");
    store.putSecret(empty, SecretData.ofText(Map.of()));

    assertFails(
        ErrorKind.INVALID,
        () -> provision(bareClaim("a").secretRef(SecretUse.PROVISION, empty)),
        "Secret team/config needs");

    assertThat(azure.requests()).isEmpty();
  }

  @Test
  void theEnvironmentsPrincipalReplacesTheNodesAndIsLentToNoCaller() throws IOException {
    Files.writeString(
        nodeConfig(),
        azure.cloudConfig(
            Map.of("tenantId", "old", "aadClientId", "old", "aadClientSecret", "old")));
    ENVIRONMENT.put("AZURE_TENANT_ID", AzureStandIn.TENANT);
    ENVIRONMENT.put("AZURE_CLIENT_ID", AzureStandIn.CLIENT);
    ENVIRONMENT.put("AZURE_CLIENT_SECRET", AzureStandIn.CLIENT_SECRET);
    ENVIRONMENT.put("AZURE_FEDERATED_TOKEN_FILE", "");
    String withoutSecret = azure.cloudConfig(Map.of("aadClientSecret", ""));
    Volumes caller = davit.withSecret(SecretData.ofText(Map.of("azure.json", withoutSecret)));

    assertFails(
        ErrorKind.DENIED, () -> caller.provision(bareClaim("b").build()), "aadClientSecret alone");
    assertThat(share(provision(bareClaim("a")))).isNotNull();
  }

  @Test
  void thePlacesOfMicrosoftsDriverComeAfterDavitsOwn() throws IOException {
    Files.writeString(nodeConfig(), azure.cloudConfig(Map.of()));
    assertThat(provision(bareClaim("a")).attribute("resourceGroup")).contains(AzureStandIn.GROUP);

    putDefault("kube-system", Map.of("resourceGroup", AzureStandIn.OTHER_GROUP));
    assertThat(provision(bareClaim("b")).attribute("resourceGroup"))
        .contains(AzureStandIn.OTHER_GROUP);

    putDefault("davit-system", Map.of());
    assertThat(provision(bareClaim("c")).attribute("resourceGroup")).contains(AzureStandIn.GROUP);
  }

  @Test
  void aDefaultSecretThatDavitMayNotReadIsPassedOver() throws IOException {
    SecretSource forbidding =
        ref -> {
          if (ref.namespace().equals("kube-system")) {
            throw ErrorKind.DENIED.error("forbidden");
          }
          return Optional.empty();
        };
    restart(builder -> builder.secrets(forbidding));
    assertFails(
        ErrorKind.DENIED,
        () -> provision(bareClaim("a")),
        "no Azure credentials",
        "may not read Secret kube-system/");

    Files.writeString(nodeConfig(), azure.cloudConfig(Map.of()));

    assertThat(share(provision(bareClaim("a")))).isNotNull();
  }

  private void putDefault(String namespace, Map<String, ?> changes) {
    store.putSecret(
        ObjectRef.of(namespace, "azure-cloud-provider"),
        SecretData.ofText(Map.of("cloud-config", azure.cloudConfig(changes))));
  }

  @Test
  void anUpdateOfTheMetadataServiceIsWaitedOut() throws IOException {
    useFile(MANAGED);
    Fault gone = new Fault.Refuse(410, "gone");
    azure.inject(Call.MANAGED_IDENTITY_TOKEN, gone, new Fault.Refuse(404, "not_found"), gone);

    assertThat(share(provision(bareClaim("a")))).isNotNull();

    restart(HurriedPlugin.class, builder -> {});
    azure.inject(Call.MANAGED_IDENTITY_TOKEN, gone);
    assertFails(
        ErrorKind.BUSY, () -> provision(bareClaim("b")), "metadata service is being updated");
  }

  @Test
  void everyRequestMayUseAProxyButThoseToTheMetadataService() throws IOException {
    Map<Boolean, Set<String>> paths =
        Map.of(true, ConcurrentHashMap.newKeySet(), false, ConcurrentHashMap.newKeySet());
    restart(
        builder ->
            builder.decorate(
                Http.class,
                http ->
                    request -> {
                      paths.get(request.isProxyAllowed()).add(request.uri().getPath());
                      return http.send(request);
                    }));
    useFile(MANAGED);

    provision(bareClaim("a"));
    provision(claim("b"));
    provision(claim("c", Way.ACCOUNT_KEY));

    assertThat(paths.get(false)).containsExactly("/metadata/identity/oauth2/token");
    assertThat(paths.get(true))
        .anyMatch(path -> path.endsWith("/v2.0/token"))
        .noneMatch(path -> path.contains("/identity/"));
  }

  private void useFile(Map<String, ?> changes) throws IOException {
    Path file = Files.writeString(folder.resolve("azure.json"), azure.cloudConfig(changes));
    ENVIRONMENT.put("AZURE_CREDENTIAL_FILE", file.toString());
  }

  private VolumeSpec.Builder withConfig(String namespace, String json) {
    ObjectRef secret = ObjectRef.of(namespace, "config");
    store.putSecret(secret, SecretData.ofText(Map.of("cloud-config", json)));
    return bareClaim("a").secretRef(SecretUse.PROVISION, secret);
  }
}

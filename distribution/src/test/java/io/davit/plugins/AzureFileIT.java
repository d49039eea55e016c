package io.davit.plugins;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.host.Http;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import io.davit.standin.azure.Access;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Call;
import io.davit.standin.azure.Fault;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Azure Files plugin as it is shipped: one jar, with the SDK inside. */
class AzureFileIT {
  private static final String JAR = "davit-azurefile.jar";
  private static final String CLAIM =
      """
      ---
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: azure
        accessModes: [ReadWriteMany]
        resources: {requests: {storage: 1Gi}}
      """;

  private final AzureStandIn azure = AzureStandIn.start();
  @TempDir Path folder;

  @AfterEach
  void stopAzure() {
    azure.close();
  }

  @Test
  void itsClassLoaderIsCollectedAfterUseAndUnload() throws IOException {
    Path plugins = Files.createDirectory(folder.resolve("plugins"));
    Path jar = Files.copy(Archive.PLUGINS.resolve(JAR), plugins.resolve(JAR));
    AtomicReference<Reference<ClassLoader>> loader = new AtomicReference<>();
    UnaryOperator<Http> noteLoader =
        http ->
            request -> {
              loader.set(new WeakReference<>(Thread.currentThread().getContextClassLoader()));
              return http.send(request);
            };
    DavitBuilder builder =
        Davit.builder()
            .home(folder.resolve("home"))
            .plugins(plugins)
            .decorate(Http.class, azure::confine)
            .decorate(Http.class, noteLoader);
    try (Davit davit = builder.build()) {
      for (Way way : Way.values()) {
        use(davit, azure.access(way));
      }
      assertThat(loader.get().get().getResource("com/azure/core/http/HttpClient.class") != null)
          .as("the loader that was noted holds the SDK")
          .isTrue();

      Files.delete(jar);
      davit.reloadPlugins();

      assertThat(davit.findPlugin("azurefile")).isEmpty();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () -> {
                System.gc();
                return loader.get().refersTo(null);
              });
    }
  }

  private void use(Davit davit, Access access) {
    Volumes volumes = davit.withSecret(access.secretData());
    VolumeSpec spec =
        VolumeSpec.builder("data", "azurefile").size("1Gi").parameters(access.parameters()).build();
    Volume volume = volumes.provision(spec);
    assertThat(volumes.expand(volume, 2 * Sizes.GIB).sizeBytes()).isEqualTo(2 * Sizes.GIB);
    assertThat(volumes.list(spec)).hasSize(1);
    azure.inject(Call.DELETE_SHARE, new Fault.Refuse(403, "Denied"));
    assertThatThrownBy(() -> volumes.delete(volume)).hasMessageContaining("403 Denied");
    volumes.delete(volume);
    assertThat(azure.subscription().shares()).isEmpty();
  }

  @Test
  void theSdkLoadsOnlyWhenAnAzureVolumeIsUsed() throws IOException {
    String manifests = azure.access(Way.ACCOUNT_KEY).manifests("azure") + CLAIM;

    assertThat(classesLoadedBy(manifests, "validate", "-f", "-"))
        .anyMatch(name -> name.endsWith(".AzureFilePlugin"))
        .noneMatch(name -> name.matches("(com\\.azure|com\\.microsoft|reactor)\\..*"));
    assertThat(classesLoadedBy(manifests, "apply", "-f", "-"))
        .contains("com.azure.storage.file.share.ShareClient")
        .noneMatch(name -> name.startsWith("com.microsoft."));
    assertThat(classesLoadedBy("", "get", "claims", "--no-usage"))
        .noneMatch(name -> name.contains("azure"));
  }

  @Test
  void theCredentialFileServesAnInTreeClassAndARefusalIsToldOnce() throws IOException {
    Path file = folder.resolve("azure.json");
    String manifests =
        """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: azure}
        provisioner: kubernetes.io/azure-file
        parameters: {skuName: Premium_LRS}
        """
            + CLAIM;
    Supplier<Shell.Result> apply =
        () -> davit("AZURE_CREDENTIAL_FILE=" + file, manifests, "apply", "-f", "-");

    Files.writeString(file, azure.cloudConfig(Map.of("aadClientSecret", "wrong")));
    assertThat(apply.get().failed(1))
        .containsOnlyOnce("the credentials were refused")
        .doesNotContain("Exception");

    Files.writeString(file, azure.cloudConfig(Map.of()));
    apply.get().ok();
    assertThat(azure.subscription().shares().values()).extracting("quotaGib").containsExactly(100);
  }

  @Test
  void aClassOfMicrosoftsDriverWorksWithAYamlConfiguration() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("azure.yaml"), "# not JSON\n" + azure.cloudConfig(Map.of()));
    Function<String, Shell.Result> apply =
        parameter ->
            davit(
                "AZURE_CREDENTIAL_FILE=" + file,
                """
                apiVersion: storage.k8s.io/v1
                kind: StorageClass
                metadata: {name: azure}
                provisioner: file.csi.azure.com
                parameters: {%s}
                """
                        .formatted(parameter)
                    + CLAIM,
                "apply",
                "-f",
                "-");

    assertThat(apply.apply("networkEndpointType: privateEndpoint").failed(2))
        .contains("lacks the parameter networkEndpointType")
        .doesNotContain("did you mean");
    apply.apply("shareName: 'of-${pvc.metadata.namespace}'").ok();

    assertThat(azure.subscription().shares().values())
        .extracting("name")
        .containsExactly("of-default");
  }

  @Test
  void theProxyInTheEnvironmentIsAskedAndItsPasswordIsNeverPrinted() throws Exception {
    // With a hosts file, the JVM asks no name server.
    Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.0.1 localhost\n");
    String manifests =
        azure
                .access(Way.ACCOUNT_KEY)
                .with("fileEndpoint", "https://files.invalid")
                .manifests("azure")
            + CLAIM;
    try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      FutureTask<List<String>> asked = new FutureTask<>(() -> refuseLogin(proxy));
      new Thread(asked).start();
      List<String> variables =
          List.of(
              "HTTPS_PROXY=http://ann:hunter2@127.0.0.1:" + proxy.getLocalPort(),
              "NO_PROXY=other.invalid",
              "DAVIT_JAVA_OPTS=-Djdk.net.hosts.file=" + hosts);

      assertThat(davit(variables, manifests, "apply", "-f", "-").failed(1))
          .contains("HTTPS_PROXY", "valid login")
          .doesNotContain("hunter2");
      assertThat(asked.get()).startsWith("CONNECT files.invalid:443 HTTP/1.1");
    }
  }

  private static List<String> refuseLogin(ServerSocket proxy) throws IOException {
    try (Socket client = proxy.accept()) {
      BufferedReader request =
          new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
      List<String> head = request.lines().takeWhile(line -> !line.isEmpty()).toList();
      client.getOutputStream().write("HTTP/1.1 407 hunter2\r\n\r\n".getBytes(UTF_8));
      return head;
    }
  }

  private List<String> classesLoadedBy(String input, String... arguments) throws IOException {
    Path log = folder.resolve(arguments[0] + ".log");
    davit("DAVIT_JAVA_OPTS=-Xlog:class+load:file=" + log + ":none", input, arguments).ok();
    return Files.readAllLines(log).stream().map(line -> line.split(" ")[0]).toList();
  }

  private Shell.Result davit(String variable, String input, String... arguments) {
    return davit(List.of(variable), input, arguments);
  }

  private Shell.Result davit(List<String> variables, String input, String... arguments) {
    List<String> command = new ArrayList<>(List.of("env", "DAVIT_CLASS_CACHE=off"));
    command.addAll(variables);
    command.addAll(new Archive(folder.resolve("home")).command(arguments));
    return Shell.run(command, input);
  }
}

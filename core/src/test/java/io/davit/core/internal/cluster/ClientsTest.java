package io.davit.core.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClientsTest {
  @TempDir Path folder;

  private static final String CLUSTER =
      "clusters: [{name: a, cluster: {server: 'https://127.0.0.1:1'}}]\n";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "apiVersion: v1\nkind: Config",
        CLUSTER + "current-context: missing",
        CLUSTER + "contexts: [{name: c, context: {cluster: other}}]\ncurrent-context: c",
        "clusters: [{name: a, cluster: {}}]\ncontexts: [{name: c, context: {cluster: a}}]\ncurrent-context: c",
        "users: [token: canary: {"
      })
  void aKubeconfigThatNamesNoServerIsRefusedWithoutQuotingIt(String text) throws IOException {
    Path file = Files.writeString(folder.resolve("config"), text);
    StorageException error =
        catchThrowableOfType(StorageException.class, () -> Clients.connect(Optional.of(file)));
    assertThat(error.kind()).isEqualTo(ErrorKind.INVALID);
    assertThat(error)
        .hasMessageContaining(file.toString())
        .hasMessageNotContaining("canary")
        .hasNoCause();
  }

  @Test
  void aMissingFileIsNamed() {
    assertThatThrownBy(() -> Clients.connect(Optional.of(folder.resolve("absent"))))
        .hasMessageContaining("absent is not a file");
  }

  @Test
  void aNamedContextIsUsedAndAnUnknownOneNeverFallsBack() throws IOException {
    String text =
        """
        clusters:
          - {name: a, cluster: {server: 'https://127.0.0.1:1'}}
          - {name: b, cluster: {server: 'https://127.0.0.1:2'}}
        contexts: [{name: live, context: {cluster: a}}, {name: test, context: {cluster: b, namespace: shop}}]
        current-context: live
        """;
    Optional<Path> file = Optional.of(Files.writeString(folder.resolve("config"), text));

    try (KubernetesClient client = Clients.connectTo(file, Optional.of("test"))) {
      assertThat(client.getMasterUrl()).hasToString("https://127.0.0.1:2/");
      assertThat(Clients.namespace(client)).isEqualTo("shop");
    }
    assertThatThrownBy(() -> Clients.connectTo(file, Optional.of("tset")))
        .hasMessageContaining("has no context \"tset\"");
  }

  @ParameterizedTest
  @CsvSource({"'',default", "'namespace: storage, ',storage"})
  void theNamespaceIsTheContexts(String field, String expected) throws IOException {
    String text =
        CLUSTER + "contexts: [{name: c, context: {" + field + "cluster: a}}]\ncurrent-context: c";
    try (KubernetesClient client =
        Clients.connect(Optional.of(Files.writeString(folder.resolve("config"), text)))) {
      assertThat(client.getMasterUrl()).hasToString("https://127.0.0.1:1/");
      assertThat(Clients.namespace(client)).isEqualTo(expected);
    }
  }
}

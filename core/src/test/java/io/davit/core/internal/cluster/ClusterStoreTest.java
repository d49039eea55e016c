package io.davit.core.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.PublishedAddresses;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterStoreTest {
  private static final ObjectRef REF = ObjectRef.of("team", "thing");

  private final FakeApiServer server = new FakeApiServer();
  private final KubernetesClient client = server.client("davit");
  private final ClusterApi api = new ClusterApi(client);
  private final ClusterStore store = new ClusterStore(api);

  ClusterStoreTest() throws IOException {}

  @AfterEach
  void stop() {
    client.close();
    server.close();
  }

  @Test
  void aSecretIsWrittenOnlyWhenItDiffers() {
    store.putSecret(REF, SecretData.ofText(Map.of("key", "one")));
    store.putSecret(REF, SecretData.ofText(Map.of("key", "one")));
    store.putSecret(REF, SecretData.ofText(Map.of("key", "two")));
    assertThat(server.requests("(POST|PATCH) .*"))
        .containsExactly("POST secrets", "PATCH secrets/thing");
    assertThat(store.findSecret(REF)).contains(SecretData.ofText(Map.of("key", "two")));
    store.removeSecret(REF);
    store.removeSecret(REF);
    assertThat(store.findSecret(REF)).isEmpty();
    assertThat(server.requests("GET secrets")).isEmpty();
  }

  @Test
  void whatOthersHaveMadeIsNeitherRemovedNorRedirected() {
    List<ApiResource> kinds =
        List.of(ApiResource.SECRET, ApiResource.ENDPOINTS, ApiResource.SERVICE);
    kinds.forEach(kind -> api.create(kind, kind.object("team", "thing")));
    assertThatThrownBy(
            () -> store.putAddresses(PublishedAddresses.of(REF, List.of("10.0.0.1"), "ours", "a")))
        .hasMessageContaining("was not made for this volume");
    store.removeSecret(REF);
    store.removeAddresses(REF, "ours");
    assertThat(kinds).allMatch(kind -> api.find(kind, "team", "thing").isPresent());
  }

  @Test
  void addressesComeAndGoWithTheirService() {
    store.putAddresses(PublishedAddresses.of(REF, List.of("10.0.0.9"), "ours", "a"));
    store.putAddresses(PublishedAddresses.of(REF, List.of("10.0.0.1", "10.0.0.2"), "ours", "a"));
    assertThat(store.findAddresses(REF)).contains(List.of("10.0.0.1", "10.0.0.2"));
    assertThat(api.list(ApiResource.SERVICE, "team")).hasSize(1);
    store.removeAddresses(REF, "ours");
    assertThat(store.findAddresses(REF)).isEmpty();
    assertThat(api.list(ApiResource.SERVICE, "team")).isEmpty();
  }

  @Test
  void aListFollowsItsPages() {
    IntStream.range(0, 260)
        .parallel()
        .forEach(i -> api.create(ApiResource.SERVICE, ApiResource.SERVICE.object("team", "s" + i)));
    assertThat(api.list(ApiResource.SERVICE, "")).hasSize(260).doesNotHaveDuplicates();
    assertThat(server.requests("GET services")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"401,DENIED", "403,DENIED", "429,UNAVAILABLE", "500,UNAVAILABLE"})
  void aSecretThatCannotBeSeenIsNotAbsent(int code, ErrorKind kind) {
    server.refuse("GET secrets/.*", code, 9);
    StorageException error =
        catchThrowableOfType(StorageException.class, () -> store.findSecret(REF));
    assertThat(error.kind()).isEqualTo(kind);
    assertThat(error)
        .hasMessageContaining("Secret team/thing")
        .hasMessageNotContaining("words of the server");
    assertThat(error.detail()).get().asString().contains("words of the server");
  }
}

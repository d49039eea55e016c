package io.davit.plugins.glusterfs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.SecretData;
import io.davit.api.host.Http;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of Heketi that other tests rely on the stand-in to enforce. */
class HeketiStandInTest {
  private final HeketiStandIn heketi =
      HeketiStandIn.builder()
          .withoutAuthentication()
          .cluster(Rig.A, 99, "g1")
          .cluster(Rig.B, 99, "g2")
          .start();

  private record Answer(int status, String location, String text) {}

  @AfterEach
  void stop() {
    heketi.close();
  }

  private Answer call(String path, String body, String authorization) throws IOException {
    var connection = (HttpURLConnection) URI.create(heketi.url() + path).toURL().openConnection();
    connection.setInstanceFollowRedirects(false);
    if (authorization != null) {
      connection.setRequestProperty("Authorization", authorization);
    }
    if (body != null) {
      connection.setDoOutput(true);
      connection.getOutputStream().write(body.getBytes(UTF_8));
    }
    int status = connection.getResponseCode();
    try (InputStream in =
        status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
      return new Answer(
          status, connection.getHeaderField("Location"), new String(in.readAllBytes(), UTF_8));
    }
  }

  private Answer create(String name) throws IOException {
    return call("/volumes", "{\"size\":1,\"name\":\"" + name + "\"}", null);
  }

  @Test
  void servesAFinalAnswerOnce() throws IOException {
    String job = create("v").location();
    Rig.until(() -> heketi.jobs().inFlight() == 0);
    assertThat(call(job, null, null).location())
        .isEqualTo("/volumes/" + heketi.volumes().get(0).id());
    assertThat(call(job, null, null)).isEqualTo(new Answer(404, null, "Id not found\n"));
  }

  @Test
  void hidesPendingVolumesMakesTwinsAcrossClustersAndThrottlesAtEight() throws IOException {
    heketi.jobs().hold();
    assertThat(List.of(create("v").status(), create("v").status())).containsOnly(202);
    assertThat(create("v").text()).contains("Volume name 'v' already in use");
    assertThat(call("/volumes", null, null).text()).isEqualTo("{\"volumes\":[]}\n");
    for (int i = 2; i < 8; i++) {
      assertThat(create("v" + i).status()).isEqualTo(202);
    }
    assertThat(create("ninth").status()).isEqualTo(429);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"size":1.5} | request unable to be parsed
          {"size":0} | validation failed: size
          {"size":1,"name":"a.b"} | validation failed: name
          {"size":1,"gid":2147483647} | Bad group id
          {"size":1,"clusters":["cc"]} | Cluster id cc not found
          {"size":1,"snapshot":{"enable":true}} | Invalid snapshot factor
          {"size":1,"durability":{"type":"replicate","replicate":{"replica":4}}} | Invalid replica
          """)
  void validatesOrders(String body, String text) throws IOException {
    assertThat(call("/volumes", body, null).text()).startsWith(text);
    assertThat(heketi.volumes()).isEmpty();
  }

  @Test
  void aTokenIsGoodForOnePathOnly(@TempDir Path home) throws IOException {
    heketi.rotateKey("key");
    List<String> sent = new ArrayList<>();
    try (Davit davit =
        Davit.builder()
            .home(home)
            .plugin(GlusterfsPlugin.class)
            .decorate(
                Http.class,
                http ->
                    request -> {
                      sent.add(request.headers().get("Authorization"));
                      return http.send(request);
                    })
            .build()) {
      davit
          .withSecret(SecretData.ofText(Map.of("key", "key")))
          .list(VolumeSpec.builder("any", "glusterfs").parameter("resturl", heketi.url()).build());
    }
    assertThat(call("/volumes", null, sent.get(0)).status()).isEqualTo(200);
    assertThat(call("/clusters", null, sent.get(0)).text()).startsWith("Invalid qsh claim");
    assertThat(call("/volumes", null, "token").status()).isEqualTo(400);
    assertThat(call("/volumes", null, null).status()).isEqualTo(401);
  }
}

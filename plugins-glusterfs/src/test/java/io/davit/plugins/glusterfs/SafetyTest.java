package io.davit.plugins.glusterfs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Clock;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keys, certificates, barred addresses, and servers that are not what they should be. */
class SafetyTest extends Rig {
  private VolumeSpec.Builder inline(String name, String key) {
    return VolumeSpec.builder(name, "glusterfs")
        .className("inline")
        .groupId(2000)
        .parameter("resturl", heketi.url())
        .parameter("restuser", "admin")
        .parameter("restuserkey", key);
  }

  @Test
  void aSecretWinsOverTheInlineKey() {
    davit.provision(spec("v").parameter("restuserkey", "wrong").build());
    assertThat(heketi.volumes()).hasSize(1);
  }

  @Test
  void aSoleEntryIsTheKeyWhateverItsName() {
    store.secret("storage/heketi", Map.of("admin", HeketiStandIn.KEY));
    provision("v");
    assertThat(heketi.volumes()).hasSize(1);
  }

  @Test
  void aSecretWithoutOneClearKeyIsRefused() {
    store.secret("storage/several", Map.of("a", HeketiStandIn.KEY, "b", "other"));
    store.secret("storage/empty", Map.of());
    Function<String, Runnable> with =
        name -> () -> davit.provision(spec(name).parameter("secretName", name).build());
    fails(ErrorKind.INVALID, "storage/several has several entries", with.apply("several"));
    fails(ErrorKind.INVALID, "storage/empty is empty", with.apply("empty"));
    fails(ErrorKind.UNAVAILABLE, "storage/nope does not exist", with.apply("nope"));
    assertThat(heketi.requests()).isEmpty();
  }

  @Test
  void refusedCredentialsSayWhatToCheckAndStartNothing() {
    fails(ErrorKind.DENIED, "check the key", () -> davit.provision(inline("a", "wrong").build()));
    fails(
        ErrorKind.DENIED,
        "ends in a line break",
        () -> davit.provision(inline("b", HeketiStandIn.KEY + "\n").build()));
    fails(
        ErrorKind.DENIED,
        "restuser is admin",
        () ->
            davit.provision(
                inline("c", HeketiStandIn.USER_KEY).parameter("restuser", "user").build()));
    fails(
        ErrorKind.DENIED,
        "wants a key",
        () -> davit.provision(spec("d").parameter("restauthenabled", "false").build()));
    restart(builder().clock(Clock.offset(Clock.systemUTC(), Duration.ofHours(1))));
    fails(ErrorKind.DENIED, "clock", () -> provision("e"));
    assertThat(heketi.volumes()).isEmpty();
  }

  @Test
  void aRotatedKeyIsPickedUpAtOnce() {
    Volume volume = provision("v");
    heketi.rotateKey("the-next-key");
    store.secret("storage/heketi", Map.of("key", "the-next-key"));
    davit.delete(volume);
    assertThat(heketi.volumes()).isEmpty();
  }

  @Test
  void theKeyReachesNoLogErrorVolumeOrFile() throws IOException {
    var root = (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    Level level = root.getLevel();
    log.start();
    root.addAppender(log);
    root.setLevel(Level.DEBUG);
    StringBuilder seen = new StringBuilder();
    try {
      Volume volume = davit.provision(inline("v", HeketiStandIn.KEY).build());
      heketi.jobs().failNext("the key was " + HeketiStandIn.KEY);
      StorageException error = fails(ErrorKind.FAILED, "", () -> davit.delete(volume));
      StringWriter trace = new StringWriter();
      error.printStackTrace(new PrintWriter(trace));
      seen.append(List.of(trace, error.detail(), volume.attributes(), volume.annotations()));
    } finally {
      root.setLevel(level);
      root.detachAppender(log);
    }
    log.list.forEach(event -> seen.append(event.getFormattedMessage()));
    try (Stream<Path> files = Files.walk(home)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        seen.append(new String(Files.readAllBytes(file), UTF_8));
      }
    }
    assertThat(seen).contains("the key was").doesNotContain(HeketiStandIn.KEY);
  }

  @Test
  void aBarredAddressIsNeverContacted() {
    restart(builder().barRange("127.0.0.0/8"));
    fails(ErrorKind.DENIED, "127.0.0.1", () -> provision("v"));
    assertThat(heketi.requests()).isEmpty();
  }

  @Test
  void aRedirectToAnotherServerIsNotFollowed() {
    try (HeketiStandIn elsewhere = HeketiStandIn.builder().start()) {
      heketi.inject(Fault.redirect(CREATE, 202, elsewhere.url() + "/queue/" + A));
      heketi.inject(Fault.redirect(POLL, 303, elsewhere.url() + "/volumes/" + A));
      provision("v");
      assertThat(elsewhere.requests()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"GET /clusters", CREATE, POLL, DESCRIBE})
  void garbageAndEndlessRepliesAreTypedErrorsAndLeaveNothing(String line) {
    String garbage = "<html>internal-secret</html>";
    for (Fault fault : List.of(Fault.answer(line, 200, garbage), Fault.endless(line))) {
      restart();
      heketi.inject(fault.times(3));
      Intent intent = Intent.inMemory();
      Throwable thrown = catchThrowable(() -> davit.provision(spec("v").build(), intent));
      if (thrown != null) {
        assertThat(thrown)
            .isInstanceOf(StorageException.class)
            .hasMessageNotContaining("internal-secret");
      }
      heketi.clearFaults();
      assertThat(heketi.volumes()).hasSizeLessThan(2);
      davit.abandon(spec("v").build(), intent);
      assertThat(heketi.volumes()).isEmpty();
    }
  }

  @Test
  void trustsTheAuthorityThatTheClassNames(@TempDir Path folder) throws Exception {
    char[] password = "changeit".toCharArray();
    Process keytool =
        new ProcessBuilder(
                (System.getProperty("java.home")
                        + "/bin/keytool\n-genkeypair\n-keyalg\nEC\n-alias\nh"
                        + "\n-dname\nCN=heketi\n-ext\nsan=ip:127.0.0.1\n-storepass\nchangeit"
                        + "\n-keystore\nkeys")
                    .split("\n"))
            .directory(folder.toFile())
            .start();
    assertThat(keytool.waitFor()).isZero();
    KeyStore keys = KeyStore.getInstance(folder.resolve("keys").toFile(), password);
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, password);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);
    use(HeketiStandIn.builder().tls(tls));
    String pem =
        "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
            .formatted(
                Base64.getMimeEncoder().encodeToString(keys.getCertificate("h").getEncoded()));

    assertThat(fails(ErrorKind.UNAVAILABLE, "parameter restca", () -> provision("untrusted")))
        .hasMessageNotContaining("PKIX");
    assertThat(heketi.requests()).isEmpty();
    davit.delete(davit.provision(spec("v").parameter("restca", pem).build()));
    assertThat(heketi.count(DELETE)).isOne();
    fails(
        ErrorKind.INVALID,
        "restca needs",
        () -> davit.validate("glusterfs", Map.of("resturl", "http://127.0.0.1", "restca", pem)));
  }
}

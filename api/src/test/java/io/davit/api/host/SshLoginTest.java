package io.davit.api.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.StubRequest;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class SshLoginTest {
  private static final String HOST_KEY = "ssh-ed25519 AAAAC3";
  private static final List<Parameter<?>> DECLARED =
      List.of(
          SshLogin.USER,
          SshLogin.PORT,
          SshLogin.HOST_KEY,
          SshLogin.SECRET.name(),
          SshLogin.SECRET.namespace());

  private final Secrets secrets =
      new Secrets() {
        @Override
        public Optional<SecretData> find(ObjectRef ref) {
          return Optional.of(SecretData.ofText(Map.of("ssh-privatekey", "key in " + ref)));
        }

        @Override
        public void invalidate(ObjectRef ref) {}
      };

  private static SshLogin login(Map<String, String> changes) {
    Map<String, String> values =
        new HashMap<>(
            Map.of(
                "sshHostKey", HOST_KEY, "sshSecretName", "ssh", "sshSecretNamespace", "storage"));
    values.putAll(changes);
    return SshLogin.of(Parameters.parse(DECLARED, values));
  }

  private SshTarget target(SshLogin login, Map<String, String> given) {
    return login.target(
        "san", new StubRequest(Duration.ZERO, Optional.of(SecretData.ofText(given))), secrets);
  }

  @Test
  void theClassesKeyLogsInUnlessTheRequestCarriesOne() {
    SshLogin login = login(Map.of("sshUser", "ops", "sshPort", "2222"));

    assertThat(target(login, Map.of("password", "other")))
        .isEqualTo(
            SshTarget.of("san", "ops", Secret.of("key in storage/ssh"), HOST_KEY).withPort(2222));
    assertThat(target(login, Map.of("ssh-privatekey", "own")).privateKey())
        .isEqualTo(Secret.of("own"));
  }

  @Test
  void onlyRootGoesWithoutSudo() {
    Command id = Command.of("id");

    assertThat(login(Map.of()).asRoot(id).arguments()).containsExactly("id");
    assertThat(login(Map.of("sshUser", "ops")).asRoot(id).arguments())
        .containsExactly("sudo", "-n", "id");
  }

  @Test
  void refusesWhatCannotLogIn() {
    Map.of(
            Map.of("sshUser", "-l root"),
            "is not a user name",
            Map.of("sshHostKey", "SHA256:abc"),
            "is not a public key",
            Map.of("sshHostKey", "ssh-ed25519 AAAA..."),
            "is not a public key",
            Map.of("sshHostKey", ""),
            "sshHostKey is required",
            Map.of("sshSecretName", ""),
            "set both sshSecretName and sshSecretNamespace",
            Map.of("sshSecretName", "../x"),
            "sshSecretName and sshSecretNamespace: ",
            Map.of("sshSecretName", "", "sshSecretNamespace", ""),
            "are required")
        .forEach(
            (changes, cause) ->
                assertThatThrownBy(() -> login(changes)).hasMessageContaining(cause));
  }
}

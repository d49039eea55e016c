package io.davit.api.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Secret;
import io.davit.api.StorageException;
import java.net.URI;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextStaysTextTest {
  private static final MountCall MOUNT = MountCall.of("nfs", "server:/x", Path.of("/mnt"));

  @ParameterizedTest
  @ValueSource(strings = {"user=a,suid", "a\nb", "", "a=\"b", "a=\"b\",suid"})
  void aValueCannotBecomeASecondMountOption(String option) {
    assertThatThrownBy(() -> MOUNT.withOptions(option)).isInstanceOf(StorageException.class);
  }

  @Test
  void aQuotedContextIsOneOptionAndDefaultsYield() {
    assertThat(
            MOUNT
                .withOptions("context=\"u:r:t:s0:c1,c2\"", "vers=4")
                .withDefaultOptions("vers=3", "hard")
                .options())
        .containsExactly("context=\"u:r:t:s0:c1,c2\"", "vers=4", "hard");
  }

  @Test
  void aSourceOrTypeCannotBecomeAFlag() {
    assertThatThrownBy(() -> MountCall.of("nfs", "--bind", Path.of("/mnt")))
        .hasMessageContaining("source");
    assertThatThrownBy(() -> MountCall.of("-a", "x", Path.of("/mnt"))).hasMessageContaining("type");
  }

  @Test
  void aCommandMasksItsSecretsWhereverItIsQuoted() {
    Command command =
        Command.of("login")
            .withSecretArgument(Secret.of("hunter2"))
            .withEnvironment("KEY", Secret.of("hunter22"));

    assertThat(command).hasToString("login [hidden]");
    assertThatThrownBy(() -> CommandResult.of(command, 1, "hunter22", "bad hunter2").orThrow())
        .hasMessage("login exited with 1: [hidden] bad [hidden]");
  }

  @Test
  void aRequestPrintsNoCredentialsAndTakesNoSecondHeader() {
    HttpRequest.Builder request =
        HttpRequest.builder("GET", URI.create("http://me:pw@host:1/a?sig=1"));

    assertThat(request.build()).hasToString("GET http://host:1/a");
    assertThatThrownBy(() -> request.header("A", "b\r\nC: d")).hasMessageContaining("line break");
  }
}

package com.example.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import io.davit.testkit.PluginContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SamplePluginTest extends PluginContract {
  private static final ObjectRef SECRET = ObjectRef.of("default", "storage-token");
  private static final String TOKEN = "open sesame";

  private Path root;

  @BeforeEach
  void setUpBackEnd(@TempDir Path folder) throws IOException {
    root = folder;
    Files.writeString(root.resolve("token"), TOKEN);
  }

  @Override
  protected void configure(DavitBuilder builder) {
    Map<ObjectRef, SecretData> secrets = Map.of(SECRET, SecretData.ofText(Map.of("token", TOKEN)));
    builder.plugin(SamplePlugin.class).secrets(ref -> Optional.ofNullable(secrets.get(ref)));
    // With no privileges, Davit links a folder rather than mounting it. So the tests need no root.
    builder.privileged(false);
  }

  @Override
  protected VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "sample")
        .size("4Mi")
        .parameter("root", root.toString())
        .secretRef(SecretUse.PROVISION, SECRET);
  }

  /** Remove this, and {@code privileged(false)}, once the plugin mounts a share or a device. */
  @Override
  protected Optional<FakeNode> fakeNode() {
    return Optional.empty();
  }

  @Override
  protected Set<String> backEndVolumes() {
    return Set.of(root.toFile().list());
  }

  @Test
  void aWrongTokenDeletesNothing() {
    Volume volume = provision(request("guarded"));
    SecretData wrong = SecretData.ofText(Map.of("token", "a guess"));

    assertThatThrownBy(() -> davit().withSecret(wrong).delete(volume))
        .isInstanceOfSatisfying(
            StorageException.class, e -> assertThat(e.kind()).isEqualTo(ErrorKind.DENIED));
    assertThat(davit().exists(volume)).isTrue();
  }
}

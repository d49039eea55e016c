package io.davit.plugins.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Secret;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.Davit;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Opens volumes as release 0.1 stored them. The samples never change, and each attribute in them
 * has an effect that is checked, so that one which is no longer read does not pass for an absent
 * one.
 */
class StoredVolumeTest extends SimulatedCase {
  private final Set<SshTarget> logins = new HashSet<>();

  @ParameterizedTest
  @CsvSource({
    "lio, v1:0123456789ab-data-lio, /srv/pool/0123456789ab-data-lio, /srv/pool/0123456789ab-data-lio.lio.sh",
    "tgt, v1:0123456789ab-data-tgt, /srv/pool/0123456789ab-data-tgt, /etc/tgt/conf.d/davit-0123456789ab-data-tgt.conf"
  })
  void aVolumeOfVersionOneIsMountedGrownAndDeleted(
      String target, String handle, String stem, String bootFile) throws IOException {
    san.host().files().put("/srv/pool/.davit-pool", "5be07c31a94d82f6");
    san.host().files().put(stem + ".record", sample(target + ".record"));
    san.host().addImage(stem + ".img", 64 * Sizes.MIB);
    secrets.put("chap", chap("node", "stored-password"));
    secrets.put("san-ssh", Map.of("ssh-privatekey", "the key"));
    Volume volume = volume(handle, sample(target + ".attributes"));
    Davit davit = runtime(node, "home", Recording::new);

    davit.mount(volume, at("data"));
    assertThat(node.sessions()).as("one for each portal").hasSize(2);
    assertThat(san.host().files()).containsKey(bootFile);
    davit.unmount(at("data"));

    san.host().setFreeBytes(191 * Sizes.MIB);
    assertRefused(ErrorKind.NO_ROOM, "reserve", () -> davit.expand(volume, 128 * Sizes.MIB));
    san.host().setFreeBytes(193 * Sizes.MIB);
    davit.expand(volume, 128 * Sizes.MIB);
    assertThat(san.host().imageSizes()).isEqualTo(Map.of(stem + ".img", 128 * Sizes.MIB));

    davit.delete(volume);
    assertThat(san.leftovers()).isEmpty();
    assertThat(logins)
        .containsExactly(
            SshTarget.of("san.example", "davit", Secret.of("the key"), "ssh-ed25519 AAAAsample")
                .withPort(2222));
  }

  private static Volume volume(String handle, String attributes) {
    Volume.Builder volume =
        Volume.builder("iscsi.davit.io")
            .name("data")
            .handle(handle)
            .sizeBytes(64 * Sizes.MIB)
            .secretRef(SecretUse.MOUNT, ObjectRef.of("default", "chap"));
    attributes
        .lines()
        .map(line -> line.split("=", 2))
        .forEach(pair -> volume.attribute(pair[0], pair[1]));
    return volume.build();
  }

  private static String sample(String name) throws IOException {
    try (InputStream in = StoredVolumeTest.class.getResourceAsStream("stored/volume-v1/" + name)) {
      return new String(requireNonNull(in, name).readAllBytes(), UTF_8).strip();
    }
  }

  private final class Recording implements Commands {
    private final Commands real;

    Recording(Commands real) {
      this.real = real;
    }

    @Override
    public CommandResult run(Command command) {
      return real.run(command);
    }

    @Override
    public boolean has(String program) {
      return real.has(program);
    }

    @Override
    public Commands over(SshTarget target) {
      logins.add(target);
      return real.over(target);
    }
  }
}

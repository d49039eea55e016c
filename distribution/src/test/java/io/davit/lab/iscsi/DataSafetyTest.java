package io.davit.lab.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.VolumeMode;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Guest;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Held devices, lost files and reused names, on the real initiator and targets. */
class DataSafetyTest extends LabCase {
  @Test
  void aHeldDeviceStaysConnectedAndItsHolderIsNamed() {
    GuestDavit.provision("held", "iscsi", Target.LIO.parameters(), VolumeMode.BLOCK);
    GuestDavit.mount("held");
    String device = "/dev/" + Guest.bash("cd /sys/block; echo sd*");
    Guest.bash("mkfs.ext4 -q /mnt/held; mkdir -p /mnt/files; mount /mnt/held /mnt/files");
    assertStillConnected("/mnt/files");

    String holder = hold("/mnt/files");
    Guest.bash("umount -l /mnt/files");
    assertStillConnected(device);

    release(holder);
    holder = hold(device);
    assertStillConnected(holder);

    release(holder);
    GuestDavit.unmount("held");
    GuestDavit.delete("held");
  }

  @Test
  void aTargetThatWasLoggedOutByHandNeverShowsAnotherLun() {
    GuestDavit.provision("first", "iscsi", Target.LIO.parameters(), VolumeMode.BLOCK);
    GuestDavit.provision("second", "iscsi", Target.LIO.parameters(), VolumeMode.BLOCK);
    GuestDavit.mount("first");
    Guest.bash("iscsiadm -m session --logout");

    assertRefused(ErrorKind.IN_USE, "/mnt/first", () -> GuestDavit.mount("second"));
    assertThat(Guest.run("head -c 1 /mnt/first").err()).contains("No such device");

    GuestDavit.unmount("first");
    GuestDavit.delete("first");
    GuestDavit.delete("second");
  }

  @ParameterizedTest
  @EnumSource
  void aFileThatIsCutOrRemovedIsMissing(Target target) {
    Map<String, String> parameters = target.parameters();
    GuestDavit.provision("lost", "iscsi", parameters, VolumeMode.BLOCK);
    String files = parameters.get("pool") + "/*-lost.img";
    GuestDavit.run(davit -> assertThat(davit.list(spec("any", parameters))).hasSize(1));

    onHost(target, "truncate -s 1M " + files);
    assertMissing(parameters);
    onHost(target, "rm " + files);
    assertMissing(parameters);
    if (target == Target.TGT) {
      target.restart();
      assertMissing(parameters);
    }

    GuestDavit.delete("lost");
  }

  @ParameterizedTest
  @EnumSource
  void aNamesakeInAnotherPoolIsRefusedAndLeftAlone(Target target) {
    Map<String, String> parameters = target.parameters();
    GuestDavit.provision("twin", "iscsi", parameters, VolumeMode.BLOCK);
    String pool = parameters.get("pool") + "/second";
    onHost(target, "mkdir %1$s; touch %1$s/.davit-pool".formatted(pool));
    String startUp = "cat /etc/tgt/conf.d/davit-* /etc/systemd/system/davit-* 2>/dev/null || true";
    String before = onHost(target, startUp);
    parameters.put("pool", pool);

    GuestDavit.run(
        davit -> {
          Intent intent = Intent.inMemory();
          VolumeSpec twin = spec("twin", parameters);
          assertRefused(
              ErrorKind.ALREADY_EXISTS, "another file", () -> davit.provision(twin, intent));
          davit.abandon(twin, intent);
        });

    assertThat(onHost(target, startUp)).isEqualTo(before);
    onHost(target, "rm %1$s/.davit-pool; rmdir %1$s".formatted(pool));
    GuestDavit.delete("twin");
  }

  private static void assertMissing(Map<String, String> parameters) {
    GuestDavit.run(
        davit -> {
          assertThat(davit.list(spec("any", parameters)))
              .singleElement()
              .matches(listed -> listed.damage().isPresent());
          assertThat(davit.exists(GuestDavit.volume("lost"))).isFalse();
        });
    assertRefused(ErrorKind.NOT_FOUND, "no longer has", () -> GuestDavit.mount("lost"));
    assertRefused(
        ErrorKind.NOT_FOUND, "no longer has", () -> GuestDavit.expand("lost", 64 * Sizes.MIB));
  }

  private static void assertStillConnected(String holder) {
    assertRefused(ErrorKind.IN_USE, holder, () -> GuestDavit.unmount("held"));
    assertThat(sessions()).hasSize(1);
  }

  /** Starts a process that has a file open, and returns its id. */
  private static String hold(String file) {
    return Guest.bash(
        "exec 3<%s; setsid sleep 600 </dev/null >/dev/null 2>&1 & echo $!".formatted(file));
  }

  private static void release(String holder) {
    Guest.bash("kill %1$s; while [ -e /proc/%1$s/fd/3 ]; do sleep 0.1; done".formatted(holder));
  }

  private static VolumeSpec spec(String name, Map<String, String> parameters) {
    return VolumeSpec.builder(name, "iscsi").size("32Mi").parameters(parameters).build();
  }

  private static String onHost(Target target, String script) {
    return target == Target.LIO
        ? Guest.bash(script)
        : Target.server("tgt.sh", "exec sh -ec '" + script + "'");
  }
}

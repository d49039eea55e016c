package io.davit.lab.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The unit from {@code mount --persist}, as systemd reads it. No systemd manager runs here. */
class BootUnitTest {
  private final Path folder = Archive.labState("boot");
  private final Path units = folder.resolve("etc/systemd/system");
  private final Archive davit = new Archive(folder.resolve("my home"));

  private Shell.Result run(String... arguments) {
    return Shell.run(
        Stream.concat(
                Stream.of("env", "DAVIT_UNIT_DIR=" + units), davit.command(arguments).stream())
            .toList(),
        "");
  }

  private static String setting(Path unit, String name) throws IOException {
    return Files.readAllLines(unit).stream()
        .filter(line -> line.startsWith(name + "="))
        .findAny()
        .orElseThrow()
        .substring(name.length() + 1);
  }

  private Path onlyUnit() {
    return Path.of(Shell.bash("ls " + units + "/*.service"));
  }

  @BeforeEach
  void applyClaim() throws IOException {
    Files.createDirectories(units);
    davit.apply(LocalVolumesTest.manifests("", "Filesystem")).ok();
  }

  @Test
  void theUnitIsEnabledAndItsCommandsMountAndUnmount() throws IOException {
    String target = folder.resolve("srv/my data").toString();
    run("mount", "data", target, "--persist", "--read-only").ok();
    Path unit = onlyUnit();

    Shell.Result verified = Shell.run("systemd-analyze", "verify", unit.toString());
    assertThat(verified.ok() + verified.err()).isEmpty();
    assertThat(Shell.bash("systemctl --root " + folder + " is-enabled " + unit.getFileName()))
        .isEqualTo("enabled");
    assertThat(Files.readString(unit))
        .contains(
            "Wants=network-online.target", "After=network-online.target", "Restart=on-failure");
    assertThat(setting(unit, "After").split(" "))
        .as("so that it is stopped before iSCSI sessions and network mounts")
        .contains("remote-fs-pre.target", "remote-fs.target");

    // With no special characters, systemd and a shell split these lines alike.
    String environment =
        "env -i PATH=/usr/sbin:/usr/bin DAVIT_UNIT_DIR="
            + units
            + " "
            + setting(unit, "Environment")
            + " ";
    Shell.bash(environment + setting(unit, "ExecStop"));
    assertThat(Path.of(target)).doesNotExist();
    Shell.bash(environment + setting(unit, "ExecStart"));
    assertThat(Shell.run("findmnt", "-no", "OPTIONS", target).ok()).startsWith("ro,");

    assertThat(run("unmount", target).ok()).contains(unit + " removed");
    assertThat(Shell.bash("find " + units + " -name 'davit*'")).isEmpty();
  }

  @Test
  void anOddPathStaysOneArgument() throws IOException {
    String target = folder.resolve("50% of $HOME/\"a\\b\"\nExecStart=;").toString();
    run("mount", "data", target, "--persist").ok();
    Path unit = onlyUnit();

    Shell.Result verified = Shell.run("systemd-analyze", "verify", unit.toString());
    assertThat(verified.ok() + verified.err()).isEmpty();
    assertThat(setting(unit, "ExecStart"))
        .endsWith("/50%% of $$HOME/\\\"a\\\\b\\\"\\x0aExecStart=;\"");
    run("unmount", target).ok();
  }
}

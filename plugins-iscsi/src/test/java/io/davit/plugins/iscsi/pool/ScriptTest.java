package io.davit.plugins.iscsi.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The steps that need no target, in a real shell. */
class ScriptTest {
  @TempDir Path pool;

  @Test
  void hostileTextIsSavedAsItIsAndOnlyForItsOwner() throws Exception {
    String text =
        "'; touch planted; ' $(touch planted) `touch planted` \"\\ * \n} </dev/null\n%s -n";
    Path file = pool.resolve("a b");

    assertThat(
            run(
                new Script()
                    .add("save", file.toString(), text)
                    .add("expect", file.toString(), text)
                    .toText()))
        .isZero();

    assertThat(Files.readString(file)).isEqualTo(text + "\n");
    assertThat(Files.getPosixFilePermissions(file))
        .extracting(Enum::name)
        .containsExactlyInAnyOrder("OWNER_READ", "OWNER_WRITE");
    assertThat(pool.toFile().list()).containsExactly("a b");
  }

  @Test
  void nothingRunsAfterAFailedGuardOrFromHalfAScript() throws Exception {
    String disk = pool.resolve("disk").toString();
    Script grow = new Script().add("grow", disk, "4096");
    String whole = new Script().addAll(grow).add("need", disk).toText();

    assertThat(run(new Script().add("lock", pool.toString()).addAll(grow).toText())).isEqualTo(69);
    assertThat(run(new Script().add("expect", disk, "something").addAll(grow).toText()))
        .isEqualTo(75);
    assertThat(run(new Script().add("need", disk).addAll(grow).toText())).isEqualTo(66);
    assertThat(run(whole.substring(0, whole.lastIndexOf("need")))).isNotZero();
    assertThat(pool).isEmptyDirectory();
  }

  @Test
  void aFileNeverShrinksAndAPoolKeepsItsFirstName() throws Exception {
    Path marker = Files.createFile(pool.resolve(".davit-pool"));
    Path disk = pool.resolve("disk");
    Script script = new Script().add("lock", pool.toString());
    script.add("grow", disk.toString(), "8192").add("name_pool", pool.toString(), "first");
    script.add("grow", disk.toString(), "4096").add("name_pool", pool.toString(), "second");

    assertThat(run(script.toText())).isZero();

    assertThat(disk).hasSize(8192);
    assertThat(marker).hasContent("first");
  }

  @Test
  void aDropInStaysWhileAnyUnitIsEnabledAndSystemdReloadsOnlyForAChange() throws Exception {
    Path link =
        Files.createDirectory(pool.resolve("multi-user.target.wants"))
            .resolve("davit-lio-a.service");
    Files.createSymbolicLink(link, pool.resolve("davit-lio-a.service"));
    String script =
        """
        systemctl() {
          case $* in
            daemon-reload) echo >>reloads; find "$PWD" -name '*.conf' >loaded ;;
            *\\ target.service) echo LoadState=loaded; cat loaded ;;
            *) echo LoadState=not-found ;;
          esac
        }
        """
            + new Script()
                .add(
                    "drop_ins",
                    pool.toRealPath().toString(),
                    "text",
                    "target.service",
                    "absent.service")
                .toText();

    assertThat(run(script) + run(script)).isZero();
    assertThat(pool.resolve("target.service.d/davit-lio.conf")).hasContent("text");
    assertThat(pool.resolve("reloads")).hasSize(1);

    Files.delete(link);
    assertThat(run(script) + run(script)).isZero();
    assertThat(pool.resolve("target.service.d")).doesNotExist();
    assertThat(pool.resolve("reloads")).hasSize(2);
  }

  @Test
  void aDropInThatCannotBeWrittenFailsNothing() throws Exception {
    Files.createSymbolicLink(
        Files.createDirectory(pool.resolve("multi-user.target.wants"))
            .resolve("davit-lio-a.service"),
        pool.resolve("davit-lio-a.service"));
    Files.createFile(pool.resolve("target.service.d"));
    Script script =
        new Script()
            .add("drop_ins", pool.toString(), "text", "target.service")
            .add("drop_ins", pool.resolve("absent").toString(), "text", "target.service")
            .add("save", pool.resolve("next").toString(), "done");

    assertThat(run(script.toText())).isZero();
    assertThat(pool.resolve("next")).hasContent("done");
  }

  @Test
  void aDroppedUnitIsStoppedAndAFailingSystemdFailsNothing() throws Exception {
    Path unit = Files.createFile(pool.resolve("davit-lio-a.service"));
    Path link = Files.createSymbolicLink(pool.resolve("link"), unit);
    String script =
        "systemctl() { echo \"$*\" >>calls; return 1; }\n"
            + new Script().add("drop_unit", unit.toString(), link.toString()).toText();

    assertThat(run(script)).isZero();
    assertThat(pool).isDirectoryNotContaining("glob:**/{link,*.service}");
    assertThat(pool.resolve("calls")).content().startsWith("stop davit-lio-a.service\n");
  }

  private int run(String script) throws IOException, InterruptedException {
    Process shell = new ProcessBuilder("sh", "-s").directory(pool.toFile()).start();
    try (OutputStream input = shell.getOutputStream()) {
      input.write(script.getBytes(UTF_8));
    }
    return shell.waitFor();
  }
}

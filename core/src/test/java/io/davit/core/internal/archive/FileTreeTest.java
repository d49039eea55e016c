package io.davit.core.internal.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Sizes;
import io.davit.api.StorageException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real GNU tar on plain folders. The lab adds what needs root: owners, ACLs and full volumes. */
class FileTreeTest {
  private final List<String> notices = new ArrayList<>();
  @TempDir Path folder;

  @BeforeEach
  void makeFolders() throws IOException {
    sh("mkdir source volume outside; mkdir -m 700 outside/sub; echo precious >outside/file");
  }

  private String sh(String script) throws IOException {
    return PipedProgram.check("bash", "-ec", "cd \"$0\"; " + script, folder.toString());
  }

  private FileTree tree(String name) {
    return new FileTree(folder.resolve(name), Sizes.MIB, false, notices::add);
  }

  private byte[] export() throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertThat(tree("source").writeTo(out)).isTrue();
    return out.toByteArray();
  }

  private void load(byte[] archive) throws IOException {
    StreamStart start = new StreamStart(new ByteArrayInputStream(archive));
    tree("volume").requireKind(start);
    tree("volume").readFrom(start.whole());
  }

  private void loadFile() throws IOException {
    load(Files.readAllBytes(folder.resolve("a.tar")));
  }

  private String describe(String name) throws IOException {
    return sh(
        "cd "
            + name
            + "; { find . -printf '%p %y %m %n %Ts %l\\n'; find . -type f -exec cksum {} +; } | sort");
  }

  private void fillSource() throws IOException {
    sh(
        """
        cd source; mkdir dir; seq 1000 >dir/file; ln dir/file hard; ln -s /no/where far; mkfifo pipe
        long=$(printf %0200d 1); echo a >$long; ln $long dir/$long; ln -s $long near
        echo b >$'caf\\351\\n'
        for i in {1..30}; do echo $i | dd of=holes bs=256K seek=$i status=none; done
        chmod 750 .; touch -d 2001-01-01 .""");
  }

  @Test
  void anExportIsReadByTarAndByAnImport() throws IOException {
    fillSource();
    Files.write(folder.resolve("a.tar"), export());
    sh("mkdir plain; tar -xpf a.tar -C plain");
    loadFile();

    assertThat(describe("volume")).isEqualTo(describe("source")).isEqualTo(describe("plain"));
    assertThat(notices).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"gnu", "posix", "posix --sparse-version=0.0", "posix --sparse-version=0.1"})
  void tarsOwnFormatsAreImported(String format) throws IOException {
    fillSource();
    sh("tar -cSf a.tar -C source --format=" + format + " .");
    loadFile();
    assertThat(describe("volume")).isEqualTo(describe("source"));
  }

  @Test
  void aStreamThatIsCutAtAnyBlockIsNoticed() throws IOException {
    sh("seq 200 >source/file");
    byte[] whole = export();
    for (int length = 512; length < whole.length; length += 512) {
      byte[] part = Arrays.copyOf(whole, length);
      assertThatThrownBy(() -> load(part)).hasMessageContaining("cut short after " + length);
    }
  }

  @Test
  void aFailedExportIsRefusedByTarAndByAnImport() throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertThatThrownBy(() -> tree("missing").writeTo(out))
        .hasMessageContaining("not be read whole");
    sh("echo a >source/file");
    byte[] start = export();
    ByteArrayOutputStream spoiled = new ByteArrayOutputStream();
    spoiled.write(start, 0, start.length - 1024);
    out.writeTo(spoiled);
    Files.write(folder.resolve("a.tar"), spoiled.toByteArray());

    assertThatThrownBy(this::loadFile).hasMessageContaining("an export that failed");
    assertThat(sh("tar -tf a.tar >/dev/null || echo $?")).isEqualTo("2\n");
  }

  @Test
  void aFileThatChangesWhileItIsReadIsReported() throws IOException {
    sh("seq 500000 >source/file");
    ByteArrayOutputStream shrinking =
        new ByteArrayOutputStream() {
          @Override
          public synchronized void write(byte[] bytes, int offset, int length) {
            super.write(bytes, offset, length);
            if (size() > 100_000) {
              assertThat(folder.resolve("source/file").toFile().setLastModified(size())).isTrue();
            }
          }
        };
    assertThat(tree("source").writeTo(shrinking)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          add --transform "s,^x,$PWD/outside/file," x                    | leads out of the volume
          add --transform 's,^x,../outside/file,' x                      | leads out of the volume
          add --format=posix --pax-option=path:=a/../../outside/file x   | leads out of the volume
          add --transform "s,^x,$(printf %0150d 0)/../../outside/new," x | leads out of the volume
          ln x y; add --transform "s,^x,$PWD/outside/file,RS" x y        | is a hard link to
          ln -s $PWD/outside l; add l; add --transform s,^x,l/file, x    | could not write every entry
          ln -s ../outside l; add l; add --transform s,^x,l/new, x       | could not write every entry
          ln -s ../outside l; ln x y; add l; add --transform s,^x,l/file,RS x y | could not write every entry
          add -C / dev/null                                              | is a device node
          add --format=posix --pax-option=path:=x/ x                     | has data, but is no file
          add --format=posix --pax-option=path=../outside/file x         | global pax header
          tar -cf a.tar -g state source                                  | incremental
          add x; cat a.tar a.tar >b; mv b a.tar                          | several archives
          head -c 2M /dev/zero >x; add x                                 | does not fit
          add x; gzip <a.tar >b; mv b a.tar                              | gzip -dc
          seq 1000 >a.tar                                                | no tar archive
          head -c 1M /dev/zero >a.tar                                    | no tar archive
          : >a.tar                                                       | is empty
          """)
  void aBadStreamIsRefusedAndNothingOutsideChanges(String script, String message)
      throws IOException {
    sh(
        "echo planted >x; add() { if [ -e a.tar ]; then tar -rPf a.tar \"$@\"; else tar -cPf a.tar \"$@\"; fi; }; "
            + script);
    String before = describe("outside");

    assertThatThrownBy(this::loadFile)
        .isInstanceOf(StorageException.class)
        .hasMessageContaining(message);
    assertThat(describe("outside")).isEqualTo(before);
  }

  @Test
  void aLinkThatIsTurnedOutwardsLaterChangesNoModeThere() throws IOException {
    sh(
        """
        cd source; mkdir -p real/sub; chmod 777 real/sub; ln -s /no/where real/sub/late; ln -s real turn
        tar -cf ../a.tar --no-recursion real turn turn/sub turn/sub/late
        ln -sfn ../outside turn; tar -rf ../a.tar turn""");
    String before = describe("outside");

    assertThatThrownBy(this::loadFile).hasMessageContaining("could not write every entry");
    assertThat(describe("outside")).isEqualTo(before);
  }

  @Test
  void onlyAnEmptyLostAndFoundCountsAsNothing() throws IOException {
    sh("mkdir volume/lost+found source/lost+found");
    assertThat(tree("volume").isEmpty()).isTrue();
    assertThat(new String(export(), ISO_8859_1)).doesNotContain("lost+found");

    sh("ln -s ../../outside volume/lost+found/link; touch source/lost+found/found");
    assertThat(tree("volume").isEmpty()).isFalse();
    assertThat(new String(export(), ISO_8859_1)).contains("lost+found/found");
  }

  @Test
  void erasingFollowsNoLink() throws IOException {
    sh("cd volume; mkdir lost+found dir; touch dir/file .hidden; ln -s ../outside link");
    tree("volume").erase();
    assertThat(sh("ls -A volume; cat outside/file")).isEqualTo("lost+found\nprecious\n");
  }

  @Test
  void anAclIsWrittenWithNumbers() {
    String kernels =
        new String(
            HexFormat.of()
                .parseHex(
                    "02000000"
                        + "01000600ffffffff"
                        + "0200040001000000"
                        + "08000300feffffff"
                        + "10000700ffffffff"
                        + "20000000ffffffff"),
            ISO_8859_1);
    assertThat(
            PaxRecords.parse(
                PaxRecords.withNumericAcls(
                    Map.of("SCHILY.xattr.system.posix_acl_access", kernels))))
        .isEqualTo(
            Map.of(
                "SCHILY.acl.access",
                "user::rw-\nuser:1:r--\ngroup:4294967294:-wx\nmask::rwx\nother::---\n"));
  }
}

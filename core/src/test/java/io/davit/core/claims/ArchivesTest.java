package io.davit.core.claims;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.davit.api.ObjectRef;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Exports and imports of local directories, mounted as links. */
class ArchivesTest {
  private static final ObjectRef FROM = ObjectRef.of("default", "from");
  private static final ObjectRef TO = ObjectRef.of("default", "to");
  private static final ClaimSpec CLONE =
      ClaimSpec.builder(ObjectRef.of("default", "clone")).fromClaim("to").build();
  private static final ImportOptions PLAIN = ImportOptions.defaults();
  private static final String TEXT = "kept\n".repeat(20_000);

  private final List<String> notices = new ArrayList<>();
  @TempDir Path folder;
  private Path mount;
  private Claims claims;

  @BeforeEach
  void makeClaims() throws IOException {
    mount = folder.resolve("mount");
    claims =
        Claims.open(
            Davit.builder().home(folder.resolve("home")).privileged(false),
            new ClaimsListener() {
              @Override
              public void notice(String line) {
                notices.add(line);
              }
            });
    claims.create(ClaimSpec.builder(FROM).size("1Mi").build());
    claims.create(ClaimSpec.builder(TO).size("1Mi").build());
    write(FROM, TEXT);
    notices.clear();
  }

  @AfterEach
  void noTransferIsLeft() {
    try (Claims closing = claims) {
      assertThat(closing.diagnostics().mounts(false)).isEmpty();
      assertThat(folder.resolve("home/transfers")).isEmptyDirectory();
      assertThat(closing.objects().volumes().list())
          .noneMatch(each -> each.name().startsWith("export"));
    }
  }

  private void write(ObjectRef claim, String text) throws IOException {
    claims.mount(claim, mount, MountOptions.defaults());
    Files.writeString(mount.resolve("file"), text);
    claims.runtime().unmount(mount);
  }

  private String read(ObjectRef claim) throws IOException {
    claims.mount(claim, mount, MountOptions.defaults());
    String text = Files.readString(mount.resolve("file"));
    claims.runtime().unmount(mount);
    return text;
  }

  private byte[] export() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    claims.archives().exportClaim(FROM, out);
    return out.toByteArray();
  }

  private void load(byte[] archive, ImportOptions options) {
    claims.archives().importInto(TO, new ByteArrayInputStream(archive), options);
  }

  @Test
  void anImportFillsOnlyAnEmptyClaim() throws IOException {
    load(export(), PLAIN);
    assertThat(read(TO)).isEqualTo(TEXT);
    assertThat(notices).isEmpty();

    write(TO, "newer");
    assertThatThrownBy(() -> load(export(), PLAIN.withRestart(true)))
        .hasMessageContaining("not empty");
    assertThat(read(TO)).isEqualTo("newer");
  }

  @Test
  void aMountedClaimIsExportedWithANoticeAndTakesNoImport() {
    claims.mount(FROM, mount, MountOptions.defaults());
    byte[] archive = export();
    assertThat(notices).singleElement().asString().contains("not one point in time", "--snapshot");
    claims.runtime().unmount(mount);

    claims.mount(TO, mount, MountOptions.defaults());
    assertThatThrownBy(() -> load(archive, PLAIN)).hasMessageContaining("mounted at " + mount);
    claims.runtime().unmount(mount);
  }

  @Test
  void aFailedImportIsErasedOnlyOnRequest() throws IOException {
    byte[] archive = export();
    assertThatThrownBy(() -> load(Arrays.copyOf(archive, 90_000), PLAIN))
        .hasMessageContaining("cut short");
    assertThat(notices).singleElement().asString().contains("--restart");
    write(TO, "written since");
    assertThat(notices).last().asString().endsWith("did not finish");

    assertThatThrownBy(() -> load(archive, PLAIN)).hasMessageContaining("--restart");
    assertThatThrownBy(() -> load("no archive".getBytes(UTF_8), PLAIN.withRestart(true)))
        .isInstanceOf(InputException.class);
    assertThat(read(TO)).isEqualTo("written since");

    load(archive, PLAIN.withRestart(true));
    assertThat(read(TO)).isEqualTo(TEXT);
  }

  @Test
  void aRestartDoesNotEraseAClaimThatWasRestoredSince() throws IOException {
    byte[] archive = export();
    assertThatThrownBy(() -> load(Arrays.copyOf(archive, 90_000), PLAIN))
        .hasMessageContaining("cut short");
    write(TO, "mended");
    claims.snapshots().take(TO, "mended");
    claims.snapshots().restore(TO, "mended");

    assertThatThrownBy(() -> load(archive, PLAIN.withRestart(true)))
        .hasMessageContaining("not empty");
    assertThat(read(TO)).isEqualTo("mended");
  }

  @Test
  void aCopyOfAHalfImportedClaimComesWithANotice() {
    byte[] half = Arrays.copyOf(export(), 90_000);
    assertThatThrownBy(() -> load(half, PLAIN)).hasMessageContaining("cut short");
    String unfinished = "the last import into claim default/to did not finish";

    notices.clear();
    claims.snapshots().take(TO, "half");
    assertThat(notices).containsExactly(unfinished);
    notices.clear();
    claims.create(CLONE);
    assertThat(notices).containsExactly("claim default/clone: " + unfinished);
  }

  @Test
  void nobodyMountsCopiesOrDeletesAClaimDuringItsImport() {
    List<Throwable> refusals = new ArrayList<>();
    ByteArrayInputStream watched =
        new ByteArrayInputStream(export()) {
          @Override
          public synchronized int read(byte[] bytes, int offset, int length) {
            if (pos > 50_000 && refusals.isEmpty()) {
              refusals.add(catchThrowable(() -> claims.mount(TO, mount, MountOptions.defaults())));
              refusals.add(catchThrowable(() -> claims.deleteClaim(TO)));
              refusals.add(catchThrowable(() -> claims.snapshots().take(TO, "half")));
              refusals.add(catchThrowable(() -> claims.create(CLONE)));
            }
            return super.read(bytes, offset, length);
          }
        };
    claims.archives().importInto(TO, watched, PLAIN);
    assertThat(refusals.remove(1)).hasMessageContaining("mounted");
    assertThat(refusals)
        .hasSize(3)
        .allSatisfy(
            each ->
                assertThat(each)
                    .hasMessageContaining("an import into claim default/to is running"));
  }

  @Test
  void aSnapshotIsExportedEvenAfterItsClaimHasGone() throws IOException {
    claims.snapshots().take(FROM, "then");
    write(FROM, "later");
    claims.deleteClaim(FROM);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertThatThrownBy(() -> claims.archives().exportSnapshot(TO, "then", out))
        .hasMessageContaining("was taken of claim default/from");

    claims.archives().exportSnapshot(FROM, "then", out);
    load(out.toByteArray(), PLAIN);
    assertThat(read(TO)).isEqualTo(TEXT);
  }

  @Test
  void aFailedExportOfASnapshotLeavesNoVolume() throws IOException {
    claims.snapshots().take(FROM, "then");
    OutputStream closed = OutputStream.nullOutputStream();
    closed.close();
    assertThatThrownBy(() -> claims.archives().exportSnapshot(FROM, "then", closed))
        .hasMessageContaining("the export failed");
  }
}

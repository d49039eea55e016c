package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.core.MountOptions;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.node.RememberedMounts;
import io.davit.core.internal.node.RememberedMounts.Entry;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.AbstractList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Without root a mount is a link, and a reboot is the loss of the links and of nothing else. */
class MountAllTest extends CatalogFixture {
  private Path at(String name) {
    return PrivateFiles.withoutLinks(folder).resolve(name);
  }

  private void mount(String claim, String target) {
    claims.create(ClaimSpec.builder(ref(claim)).size("1Mi").build());
    claims.mount(ref(claim), at(target), MountOptions.defaults());
  }

  private void reboot(String... targets) throws IOException {
    for (String target : targets) {
      Files.delete(at(target));
    }
    for (Path file : PrivateFiles.list(home().resolve("remembered-mounts"))) {
      Files.writeString(file, Files.readString(file).replace("\"boot\" : \"", "\"boot\" : \"old"));
    }
    restart();
    told.clear();
  }

  /** Stands for a mount that a link cannot be: below another, or of a claim that is deleted. */
  private void remember(String target, String claim) {
    new RememberedMounts(RoutedVolumes.hostOf(claims.runtime()))
        .remember(at(target), ref(claim), stored(claim).uid(), MountOptions.defaults());
  }

  private Path dataOf(String claim) {
    return home().resolve("plugins/local/volumes/" + claims.volume(ref(claim)).name() + "/data");
  }

  @Test
  void whatWasMountedComesBackAndWhatWasUnmountedDoesNot() throws IOException {
    mount("a", "a1");
    mount("a", "a2");
    mount("a", "before");
    mount("a", "after");
    claims.create(ClaimSpec.builder(ref("b")).size("1Mi").build());
    remember("deleted", "b");
    Files.writeString(at("a1/file"), "kept");
    claims.runtime().unmount(at("before"));
    reboot("a1", "a2", "after");
    claims.runtime().unmount(at("after"));
    claims.deleteClaim(ref("b"));
    claims.create(ClaimSpec.builder(ref("b")).size("1Mi").build());

    assertThat(claims.mountAll()).isEmpty();
    assertThat(claims.mountAll()).isEmpty();

    assertThat(at("a1/file")).hasContent("kept");
    assertThat(at("a2/file")).hasContent("kept");
    assertThat(List.of(at("before"), at("after"), at("deleted"))).noneMatch(Files::exists);
    assertThat(told)
        .containsOnlyOnce(
            at("deleted") + " is not mounted again: claim default/b has been deleted");
  }

  @Test
  void aFailureStopsOnlyWhatLiesBelowItAndIsTriedAgain() throws IOException {
    mount("a", "a");
    mount("b", "b");
    mount("c", "c");
    reboot("a", "b", "c");
    Path away = Files.move(dataOf("a"), at("away"));
    remember("a/inner", "b");

    assertThat(claims.mountAll())
        .extracting(Throwable::getMessage)
        .satisfiesExactly(
            first -> assertThat(first).startsWith("claim default/a is not mounted at " + at("a")),
            second -> assertThat(second).endsWith(at("a") + " must be mounted first"));
    assertThat(List.of(at("b"), at("c"))).allMatch(Files::isSymbolicLink);
    assertThat(at("a")).doesNotExist();

    Files.move(away, dataOf("a"));
    claims.runtime().unmount(at("a/inner"));
    assertThat(claims.mountAll()).isEmpty();
    assertThat(at("a")).isSymbolicLink();
  }

  @Test
  void aMountThatFailedToComeBackCanStillBeUnmountedByItsClaim() throws IOException {
    mount("a", "a");
    reboot("a");
    Path away = Files.move(dataOf("a"), at("away"));
    assertThat(claims.mountAll()).hasSize(1);
    Files.move(away, dataOf("a"));

    claims.targets(ref("a")).forEach(claims.runtime()::unmount);

    assertThat(claims.mountAll()).isEmpty();
    assertThat(at("a")).doesNotExist();
    assertThat(told).anyMatch(line -> line.endsWith("has no mount to bring back"));
  }

  @Test
  void whatWasUnmountedByHandInThisBootStaysSo() throws IOException {
    mount("a", "a");
    Files.delete(at("a"));

    assertThat(claims.mountAll()).isEmpty();

    assertThat(at("a")).doesNotExist();
    assertThat(told).contains(at("a") + " is not mounted again: it was unmounted by hand");
  }

  @Test
  void aRenamedFolderAboveATargetIsNamedAndNothingIsForgotten() throws IOException {
    mount("a", "srv/a");
    Files.move(at("srv"), at("renamed"));

    assertThat(claims.mountAll()).singleElement().asString().contains("has been renamed");

    assertThat(at("srv")).doesNotExist();
    Files.move(at("renamed"), at("srv"));
    reboot("srv/a");
    assertThat(claims.mountAll()).isEmpty();
    assertThat(at("srv/a")).isSymbolicLink();
  }

  @Test
  void aLinkAboveATargetIsNotFollowed() throws IOException {
    mount("a", "srv/a");
    reboot("srv/a");
    Files.move(at("srv"), at("elsewhere"));
    Files.createSymbolicLink(at("srv"), at("elsewhere"));

    assertThat(claims.mountAll())
        .singleElement()
        .asString()
        .contains("leads that path to " + at("elsewhere/a"));
    assertThat(claims.mountAll()).isEmpty();

    assertThat(at("elsewhere")).isEmptyDirectory();
  }

  @Test
  void whatIsUnmountedBeforeItsTurnStaysSo() throws IOException {
    mount("a", "a");
    claims.create(ClaimSpec.builder(ref("b")).size("1Mi").build());
    remember("b", "b");
    claims.deleteClaim(ref("b"));
    reboot("a");
    // The notice about b comes when the list has been read, and nothing is mounted yet.
    ClaimsListener unmounting =
        new ClaimsListener() {
          @Override
          public void notice(String line) {
            claims.runtime().unmount(at("a"));
          }
        };

    try (Claims other = Claims.open(builder(), unmounting)) {
      assertThat(other.mountAll()).isEmpty();
    }

    assertThat(at("a")).doesNotExist();
  }

  @Test
  void theMountsOfTheFirstReleaseComeBackToo() throws IOException {
    claims.create(ClaimSpec.builder(ref("a")).size("1Mi").build());
    // Like that release, the runtime writes only the node's record.
    claims.runtime().mount(claims.volume(ref("a")), at("a"));
    reboot("a");

    assertThat(claims.mountAll()).isEmpty();

    assertThat(at("a")).isSymbolicLink();
  }

  @Test
  void takingThemOverGoesOnAfterAKill() throws IOException {
    claims.create(ClaimSpec.builder(ref("a")).size("1Mi").build());
    claims.runtime().mount(claims.volume(ref("a")), at("first"));
    claims.runtime().mount(claims.volume(ref("a")), at("second"));
    Entry first = new Entry(at("first"), ref("a"), stored("a").uid(), MountOptions.defaults(), "");
    List<Entry> cutShort =
        new AbstractList<>() {
          @Override
          public Entry get(int index) {
            if (index > 0) {
              throw new IllegalStateException("killed");
            }
            return first;
          }

          @Override
          public int size() {
            return 2;
          }
        };
    RememberedMounts remembered = new RememberedMounts(RoutedVolumes.hostOf(claims.runtime()));
    assertThatThrownBy(() -> remembered.adopt(cutShort)).hasMessage("killed");
    reboot("first", "second");

    assertThat(claims.mountAll()).isEmpty();

    assertThat(List.of(at("first"), at("second"))).allMatch(Files::isSymbolicLink);
    assertThat(remembered.hasAdopted()).isTrue();
  }

  @Test
  void aDamagedFileIsNamedAndHidesNoOther() throws IOException {
    mount("a", "a");
    reboot("a");
    Path damaged = Files.writeString(home().resolve("remembered-mounts/0.json"), "{");

    assertThat(claims.mountAll()).singleElement().asString().contains(damaged + " is damaged");
    assertThat(at("a")).isSymbolicLink();
  }

  @Test
  void aRepeatedMountAppliesItsGroup() throws IOException {
    mount("a", "a");
    Path file = Files.createFile(at("a/file"));
    Files.setAttribute(file, "unix:mode", 0600);
    int group = (Integer) Files.getAttribute(file, "unix:gid");

    claims.mount(ref("a"), at("a"), MountOptions.defaults().withFsGroup(group));

    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-rw----");
  }
}

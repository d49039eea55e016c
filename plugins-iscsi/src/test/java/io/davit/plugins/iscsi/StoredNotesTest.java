package io.davit.plugins.iscsi;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.core.Volumes;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Release 0.1 was killed while mounting, and left the sample of {@code notes-v1}, which never
 * changes. Without those notes, what it made would pass for the host's own.
 */
class StoredNotesTest extends SimulatedCase {
  @BeforeEach
  void restoreTheNotes() throws IOException, URISyntaxException {
    Path sample = Path.of(requireNonNull(getClass().getResource("stored/notes-v1")).toURI());
    Path notes = Files.createDirectories(folder.resolve("home/plugins/iscsi/notes-v1"));
    try (Stream<Path> files = Files.list(sample)) {
      for (Path file : files.toList()) {
        Files.copy(file, notes.resolve(file.getFileName()));
      }
    }
  }

  @Test
  void aBorrowedRecordIsGivenBackAndThoseThatWereMadeGo() {
    san.export(ARRAY, PORTAL, SECOND_PORTAL).addLun(0, NAA + "0", 64 * Sizes.MIB);
    record(ARRAY, PORTAL, "-o new");
    record(ARRAY, PORTAL, "-o update -n node.conn[0].timeo.auth_timeout -v 46");
    record(ARRAY, SECOND_PORTAL, "-o new");
    iscsiadm("-m discoverydb -t sendtargets -o new -p " + SECOND_PORTAL);

    mountAndUnmount(Map.of("portals", List.of(SECOND_PORTAL)));

    assertThat(san.leftovers()).containsExactly("one: node record " + ARRAY + " " + PORTAL);
    assertThat(iscsiadm("-m node -o show -T " + ARRAY).lines())
        .contains(
            "node.conn[0].timeo.auth_timeout = 44",
            "node.conn[0].timeo.login_timeout = 33",
            "node.session.initial_login_retry_max = 5",
            "node.session.scan = manual");
  }

  @Test
  void aDeviceThatWasScannedOnTheHostsOwnSessionGoes() {
    String target = ARRAY + "1";
    san.export(target, PORTAL).addLun(0, NAA + "0", 64 * Sizes.MIB);
    record(target, PORTAL, "-o new");
    record(target, PORTAL, "--login");

    mountAndUnmount(Map.of("iqn", target));

    assertThat(node.fake().devices()).isEmpty();
    assertThat(node.sessions()).containsExactly(target + " " + PORTAL);
  }

  private void mountAndUnmount(Map<String, Object> fields) {
    Volumes davit = start();
    davit.mount(existing(davit, 0, fields), at("data"));
    davit.unmount(at("data"));
  }

  private void record(String target, String portal, String arguments) {
    iscsiadm("-m node -T %s -p %s -I default %s".formatted(target, portal, arguments));
  }

  private String iscsiadm(String arguments) {
    return node.iscsiadm(arguments.split(" ", -1)).orThrow().stdout();
  }
}

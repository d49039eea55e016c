package io.davit.plugins.iscsi.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.IscsiName;
import io.davit.plugins.iscsi.lun.Portal;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * What the target host keeps about a volume, as lines of {@code KEY VALUE}.
 *
 * @param serial 25 random hex digits, so that a later volume of the same name is another disk
 * @param origin what it was restored or cloned from
 * @param fenced nodes that were shut out by force, and may still be trying to log in
 * @param readers the {@linkplain CopyJob#stem copies} that need it to stay as it is
 */
record VolumeRecord(
    String id,
    String target,
    String serial,
    long sizeBytes,
    List<Portal> listen,
    Chap chap,
    Optional<Origin> origin,
    List<Attachment> attachments,
    List<Attachment> fenced,
    List<String> readers,
    boolean deleting) {
  static final int LUN = 1;

  private static final String FORMAT = "1";

  /**
   * Release 0.1.0 would skip a reader and let a writer in, so such a record is one that it refuses.
   */
  private static final String FORMAT_WITH_READERS = "2";

  private static final String READER = "reader";
  private static final String ATTACHED = "attached";
  private static final String FENCED = "fenced";
  private static final Pattern CREDENTIAL = Pattern.compile("(?!NULL|-)[-+./:=@\\w]{1,128}");

  /**
   * The source of a copy.
   *
   * @param name its {@link Original#name}
   * @param blank whether it had never been written
   */
  record Origin(String name, boolean blank) {}

  /**
   * A node that may log in.
   *
   * @param installation the home or cluster that let it in, since two may share a node
   */
  record Attachment(String installation, String node, String initiator, boolean readOnly) {
    static Attachment parse(String[] words) {
      if (words.length != 5 || !words[4].matches("r[ow]")) {
        throw new IllegalArgumentException("not an attachment");
      }
      return new Attachment(
          words[1],
          URLDecoder.decode(words[2], UTF_8),
          IscsiName.parse(words[3]),
          words[4].equals("ro"));
    }

    String toLine(String key) {
      return String.join(
          " ",
          key,
          installation,
          URLEncoder.encode(node, UTF_8),
          initiator,
          readOnly ? "ro" : "rw");
    }

    boolean isTwinOf(Attachment other) {
      return !node.equals(other.node) && initiator.equalsIgnoreCase(other.initiator);
    }

    boolean isOf(String otherInstallation, String otherNode) {
      return installation.equals(otherInstallation) && node.equals(otherNode);
    }
  }

  /** Refuses credentials that tgt's settings file would run as a command, or LIO take as unset. */
  static Chap checked(Chap chap) {
    for (String field : Chap.FIELDS) {
      boolean mutual = field.endsWith("_in");
      boolean needed =
          !mutual
              || chap.values().containsKey(Chap.MUTUAL_USER)
              || chap.values().containsKey(Chap.MUTUAL_PASSWORD);
      if (needed && !CREDENTIAL.matcher(chap.reveal(field)).matches()) {
        throw ErrorKind.INVALID.error(
            "\"%s\" must be 1 to 128 letters, digits and + . / : = @ _ -, and not start with - or NULL",
            chap.prefix() + field);
      }
    }
    if (chap.reveal(Chap.USER).equals(chap.reveal(Chap.MUTUAL_USER))
        || chap.reveal(Chap.PASSWORD).equals(chap.reveal(Chap.MUTUAL_PASSWORD))) {
      throw ErrorKind.INVALID.error(
          "mutual CHAP needs another user name and password for each direction");
    }
    return chap;
  }

  static VolumeRecord parse(String id, String text) {
    Map<String, String> values = new HashMap<>();
    List<Attachment> attachments = new ArrayList<>();
    List<Attachment> fenced = new ArrayList<>();
    List<String> readers = new ArrayList<>();
    try {
      for (String line : text.lines().toList()) {
        String[] words = line.split(" ", -1);
        if (words[0].equals(ATTACHED) || words[0].equals(FENCED)) {
          (words[0].equals(FENCED) ? fenced : attachments).add(Attachment.parse(words));
        } else if (words[0].equals(READER) && words.length == 2 && words[1].startsWith("/")) {
          readers.add(words[1]);
        } else if (words.length != 2 || values.put(words[0], words[1]) != null) {
          throw unreadable(id);
        }
      }
      if (!formatFor(readers).equals(values.get("format"))
          || !values.getOrDefault("serial", "").matches("[0-9a-f]{25}")) {
        throw unreadable(id);
      }
      Chap chap = Chap.from(SecretData.ofText(values), Chap.SESSION);
      return new VolumeRecord(
          id,
          IscsiName.parse(values.getOrDefault("target", "")),
          values.getOrDefault("serial", ""),
          Long.parseLong(values.getOrDefault("size", "")),
          Portal.parseList(values.getOrDefault("listen", "")),
          chap.isEmpty() ? chap : checked(chap),
          Optional.ofNullable(values.get("origin"))
              .map(name -> new Origin(name, values.containsKey("blank"))),
          List.copyOf(attachments),
          List.copyOf(fenced),
          List.copyOf(readers),
          values.containsKey("deleting"));
    } catch (StorageException | IllegalArgumentException e) {
      // The cause may quote a line that holds a password.
      throw unreadable(id);
    }
  }

  String toText() {
    List<String> lines =
        new ArrayList<>(
            List.of(
                "format " + formatFor(readers),
                "target " + target,
                serialLine(),
                "size " + sizeBytes,
                "listen " + Portal.join(listen)));
    chap.values()
        .keySet()
        .forEach(field -> lines.add(chap.prefix() + field + " " + chap.reveal(field)));
    origin.ifPresent(from -> lines.add("origin " + from.name()));
    origin.filter(Origin::blank).ifPresent(from -> lines.add("blank true"));
    attachments.forEach(each -> lines.add(each.toLine(ATTACHED)));
    fenced.forEach(each -> lines.add(each.toLine(FENCED)));
    readers.forEach(each -> lines.add(readerLine(each)));
    if (deleting) {
      lines.add("deleting true");
    }
    return String.join("\n", lines);
  }

  String serialLine() {
    return "serial " + serial;
  }

  static String readerLine(String stem) {
    return READER + " " + stem;
  }

  /** Returns the 32 hex digits of the disk's NAA name. LIO puts its own maker's number first. */
  String naa() {
    return "6001405" + serial;
  }

  String wwid() {
    return "naa." + naa();
  }

  List<String> initiators() {
    return attachments.stream().map(Attachment::initiator).distinct().toList();
  }

  VolumeRecord withSize(long bytes) {
    return with(draft -> draft.sizeBytes = bytes);
  }

  VolumeRecord withNodes(List<Attachment> attached, List<Attachment> shutOut) {
    return with(
        draft -> {
          draft.attachments = List.copyOf(attached);
          draft.fenced = List.copyOf(shutOut);
        });
  }

  VolumeRecord markedDeleting() {
    return with(draft -> draft.deleting = true);
  }

  VolumeRecord withOrigin(Origin from) {
    return with(draft -> draft.origin = Optional.of(from));
  }

  VolumeRecord withReaders(List<String> stems) {
    return with(draft -> draft.readers = List.copyOf(stems));
  }

  private VolumeRecord with(Consumer<Draft> change) {
    Draft draft = new Draft();
    change.accept(draft);
    return draft.build();
  }

  /** The fields that can change. */
  private final class Draft {
    long sizeBytes = sizeBytes();
    Optional<Origin> origin = origin();
    List<Attachment> attachments = attachments();
    List<Attachment> fenced = fenced();
    List<String> readers = readers();
    boolean deleting = deleting();

    VolumeRecord build() {
      return new VolumeRecord(
          id,
          target,
          serial,
          sizeBytes,
          listen,
          chap,
          origin,
          attachments,
          fenced,
          readers,
          deleting);
    }
  }

  private static String formatFor(List<String> readers) {
    return readers.isEmpty() ? FORMAT : FORMAT_WITH_READERS;
  }

  static StorageException unreadable(String id) {
    return ErrorKind.FAILED.error(
        "%s.record in the pool is damaged, or was written by a newer Davit", id);
  }
}

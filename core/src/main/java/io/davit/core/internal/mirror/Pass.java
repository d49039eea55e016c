package io.davit.core.internal.mirror;

import static java.util.stream.Collectors.joining;

import io.davit.api.FileFeature;
import io.davit.api.VolumeMode;
import io.davit.core.internal.support.Resources;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One pass of a copy. Any pass can be killed and run again. The target must have no other user, and
 * whatever it holds is replaced.
 *
 * @param id the same in each pass of one copy; letters, digits and dashes
 * @param capacityBytes the target's size, which not every back end enforces
 * @param verify whether the last pass compares checksums
 */
public record Pass(
    Purpose purpose,
    String id,
    VolumeMode volumeMode,
    long capacityBytes,
    Set<FileFeature> allowedLosses,
    Optional<GroupChange> group,
    OptionalLong bytesPerSecond,
    boolean verify) {

  /** What a pass is for. */
  public enum Purpose {
    /** Only measures the source, and needs no target. */
    MEASURE,
    /**
     * Checks that the data fits and can be kept. With rsync it also copies the files that have
     * changed, while others write to the source.
     */
    LIVE,
    /** Completes the copy and checks it. Nothing may write to the source. */
    LAST
  }

  /** The files of the old volume's own group go to the new volume's. */
  public record GroupChange(long from, long to) {
    /** Returns the change between two volumes' group ids, if there is one. */
    public static Optional<GroupChange> between(OptionalInt before, OptionalInt after) {
      return before.isPresent() && after.isPresent() && !before.equals(after)
          ? Optional.of(new GroupChange(before.getAsInt(), after.getAsInt()))
          : Optional.empty();
    }
  }

  public static Pass measuring(VolumeMode volumeMode) {
    return new Pass(
        Purpose.MEASURE,
        "",
        volumeMode,
        0,
        Set.of(),
        Optional.empty(),
        OptionalLong.empty(),
        false);
  }

  public Pass as(Purpose other) {
    return new Pass(
        other, id, volumeMode, capacityBytes, allowedLosses, group, bytesPerSecond, verify);
  }

  /** Returns the command, for two directories or two devices. It needs room in {@code TMPDIR}. */
  public List<String> command(String source, String target) {
    return command(source, target, "");
  }

  /**
   * Returns the command for a source on another machine, which runs {@link #serving}.
   *
   * @param link an empty folder that it shares with its relay
   */
  public List<String> commandThrough(String link, String target) {
    return command(link + "/elsewhere", target, link);
  }

  /** Returns the command of the source's side. It ends when its relay does. */
  public static List<String> serving(String source, String link) {
    return List.of(
        "bash",
        "-c",
        script(Stream.of("reading.sh", "serve.sh")),
        "davit-copy",
        "purpose=serve",
        "source=" + source,
        "link=" + link);
  }

  /** Returns a command that only finds out whether the source's side answers. */
  public static List<String> probing(String link) {
    return List.of(
        "bash",
        "-c",
        script(Stream.of("pass.sh", "link.sh")) + "finish no 0 0 0\n",
        "davit-copy",
        "purpose=probe",
        "link=" + link);
  }

  private List<String> command(String source, String target, String link) {
    Stream<String> start =
        link.isEmpty()
            ? Stream.of("pass.sh", "reading.sh")
            : Stream.of("pass.sh", "reading.sh", "link.sh");
    Stream<String> rest =
        volumeMode == VolumeMode.BLOCK
            ? Stream.of("blocks.sh")
            : Stream.of("listing.sh", "losses.sh", "tools.sh", "files.sh");
    return List.of(
        "bash",
        "-c",
        script(Stream.concat(start, rest)),
        "davit-copy",
        "purpose=" + purpose.name().toLowerCase(Locale.ROOT),
        "source=" + source,
        "target=" + target,
        "link=" + link,
        "id=" + id,
        "capacity=" + capacityBytes,
        "allowed=" + allowedLosses.stream().sorted().map(Object::toString).collect(joining(" ")),
        "regroup=" + group.map(change -> change.from() + ":" + change.to()).orElse(""),
        "limit=" + bytesPerSecond.orElse(0),
        "verify=" + (verify ? "yes" : ""));
  }

  private static String script(Stream<String> parts) {
    return parts.map(part -> Resources.text(Pass.class, part)).collect(joining("\n"));
  }
}

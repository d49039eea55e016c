package io.davit.core.internal.archive;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * A volume's files, as a tar stream.
 *
 * @param capacityBytes the volume's size, which not every back end enforces
 * @param privileged whether this process could make device nodes
 */
public record FileTree(Path root, long capacityBytes, boolean privileged, Consumer<String> notices)
    implements VolumeContent {
  private static final String LOST_AND_FOUND = "lost+found";
  private static final int TAR_SAW_CHANGES = 1;

  /** Other attributes belong to the machine or the back end, as a label or a quota does. */
  private static final List<String> KEPT =
      List.of(
          "--numeric-owner",
          "--xattrs",
          "--xattrs-include=user.*",
          "--xattrs-include=security.capability");

  /** With {@code --acls} tar sets an ACL on every file, also where the archive has none. */
  private static final Pattern NO_ACLS = Pattern.compile("POSIX ACLs .*: Operation not supported$");

  @Override
  public boolean writeTo(OutputStream out) throws IOException {
    List<String> command =
        tar(
            "--create",
            "--format=posix",
            "--sparse",
            "--xattrs-include=system.posix_acl_*",
            // The same files then give the same bytes, which a backup stores only once.
            "--sort=name",
            "--pax-option=exthdr.name=%d/PaxHeaders/%f,delete=atime,delete=ctime");
    if (hasEmptyLostAndFound()) {
      command.addAll(List.of("--anchored", "--exclude=./" + LOST_AND_FOUND));
    }
    command.add(".");
    OutputStream buffered = new BufferedOutputStream(out, 1 << 16);
    try (PipedProgram tar = new PipedProgram(command, line -> false)) {
      int exit;
      try {
        passOn(new TarReader(tar.output()), buffered);
        exit = tar.awaitExit();
        if (exit > TAR_SAW_CHANGES) {
          throw ErrorKind.FAILED.error("tar ended with code %d", exit);
        }
      } catch (StorageException failure) {
        spoil(buffered);
        throw ErrorKind.FAILED
            .error("the volume could not be read whole")
            .withDetail(tar.complaints() + "\n" + failure.getMessage());
      }
      writeEndMark(buffered);
      tar.complaints().lines().forEach(notices);
      return exit == 0;
    }
  }

  /** Leaves out device nodes, since an import would refuse the whole archive for them. */
  private void passOn(TarReader reader, OutputStream out) throws IOException {
    Set<String> devices = new HashSet<>();
    for (Optional<TarEntry> next = reader.next(); next.isPresent(); next = reader.next()) {
      TarEntry entry = next.get();
      if (entry.isDevice() || (entry.isHardLink() && devices.contains(entry.linkName()))) {
        devices.add(entry.name());
        notices.accept("the device node " + TarEntry.shown(entry.name()) + " is left out");
      } else {
        entry.writeWithNumericAcls(out);
        reader.copyData(entry, out);
      }
    }
  }

  /** Ends a failed stream with a block that is no header, so that tar too reports an error. */
  private static void spoil(OutputStream out) throws IOException {
    byte[] block = new byte[TarHeader.BLOCK];
    Arrays.fill(block, (byte) '!');
    out.write(block);
    out.flush();
  }

  private static void writeEndMark(OutputStream out) throws IOException {
    out.write(new byte[2 * TarHeader.BLOCK]);
    out.flush();
  }

  @Override
  public void requireKind(StreamStart start) {
    if (!start.isTar()) {
      start.refuseCompressed();
      throw ErrorKind.INVALID.error(
          "the stream is no tar archive; a raw volume's bytes need a claim with volumeMode Block");
    }
  }

  @Override
  public boolean isEmpty() throws IOException {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(root)) {
      for (Path entry : entries) {
        if (!entry.endsWith(LOST_AND_FOUND) || !hasEmptyLostAndFound()) {
          return false;
        }
      }
      return true;
    }
  }

  /** One that holds anything counts as data. A link in it could also lead an import outside. */
  private boolean hasEmptyLostAndFound() throws IOException {
    Path folder = root.resolve(LOST_AND_FOUND);
    if (!Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)) {
      return false;
    }
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      return !entries.iterator().hasNext();
    }
  }

  @Override
  public void erase() throws IOException {
    // The slash follows the link that stands for a mount without root.
    String top = root + "/";
    List<String> command = new ArrayList<>(List.of("find", top, "-xdev", "-mindepth", "1"));
    if (hasEmptyLostAndFound()) {
      command.addAll(List.of("!", "-samefile", top + LOST_AND_FOUND));
    }
    command.add("-delete");
    PipedProgram.check(command.toArray(String[]::new));
  }

  @Override
  public void readFrom(InputStream in) throws IOException {
    List<String> command =
        tar(
            "--extract",
            "--same-owner",
            "--same-permissions",
            "--acls",
            "--warning=no-timestamp",
            "--warning=no-unknown-keyword",
            "--read-full-records");
    if (privileged) {
      // A second guard, should tar ever see an entry where the reader saw only data.
      command.addAll(0, List.of("setpriv", "--bounding-set=-mknod", "--inh-caps=-mknod"));
    }
    boolean hasAcls = false;
    AtomicBoolean takesNoAcls = new AtomicBoolean();
    try (PipedProgram tar =
        new PipedProgram(
            command,
            line -> {
              boolean refused = NO_ACLS.matcher(line).find();
              takesNoAcls.compareAndSet(false, refused);
              return refused;
            })) {
      TarReader reader = new TarReader(in);
      OutputStream out = new TarInput(tar);
      long total = 0;
      for (Optional<TarEntry> next = reader.next(); next.isPresent(); next = reader.next()) {
        TarEntry entry = next.get();
        entry.requireContained();
        hasAcls |= entry.hasAcl();
        total += entry.size();
        if (total > capacityBytes) {
          throw noRoom();
        }
        entry.writeTo(out);
        reader.copyData(entry, out);
      }
      writeEndMark(out);
      out.close();
      if (tar.awaitExit() != 0 || tar.isOutOfRoom()) {
        throw failure(tar);
      }
      tar.complaints().lines().forEach(notices);
    }
    if (hasAcls && takesNoAcls.get()) {
      notices.accept("the archive's ACLs are lost, since the volume is mounted without them");
    }
    PipedProgram.check("sync", "--file-system", root + "/");
  }

  /** Turns a tar that has given up, or has filled the volume, into its own error at once. */
  private final class TarInput extends OutputStream {
    private final PipedProgram tar;

    TarInput(PipedProgram tar) {
      this.tar = tar;
    }

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      if (tar.isOutOfRoom()) {
        throw failure(tar);
      }
      try {
        tar.input().write(bytes, offset, length);
        tar.input().flush();
      } catch (IOException ended) {
        tar.awaitExit();
        throw failure(tar).withCause(ended);
      }
    }

    @Override
    public void close() throws IOException {
      tar.input().close();
    }
  }

  private StorageException failure(PipedProgram tar) {
    return (tar.isOutOfRoom()
            ? noRoom()
            : ErrorKind.FAILED.error("tar could not write every entry"))
        .withDetail(tar.complaints());
  }

  private StorageException noRoom() {
    return ErrorKind.NO_ROOM.error(
        "the archive does not fit into the volume's %s: expand it", Sizes.format(capacityBytes));
  }

  private List<String> tar(String... options) throws IOException {
    if (!PipedProgram.check("tar", "--version").contains("GNU tar")) {
      throw ErrorKind.UNAVAILABLE.error("the program tar is not GNU tar");
    }
    List<String> command =
        new ArrayList<>(List.of("tar", "--file=-", "--directory", root.toString()));
    command.addAll(KEPT);
    command.addAll(List.of(options));
    return command;
  }
}

package io.davit.testkit;

import io.davit.api.Sizes;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The programs that the runtime runs on a node, answering as util-linux and e2fsprogs do. */
final class FakeTools {
  private static final long BLOCK_BYTES = 4096;

  private final FakeKernel kernel;

  private final FakeImages images = new FakeImages();
  private final Set<Path> readOnlyLoops = new HashSet<>();

  FakeTools(FakeKernel kernel) {
    this.kernel = kernel;
  }

  Map<String, Function<Command, CommandResult>> programs() {
    Map<String, Function<Command, CommandResult>> all = new HashMap<>();
    all.put("stat", this::stat);
    all.put("cp", forLocal(this::cp));
    all.put("flock", forLocal(RealPrograms::runToTheEnd));
    all.put("losetup", this::losetup);
    all.put(
        "mount",
        command ->
            done(
                command,
                () ->
                    kernel.remount(
                        lastPath(command), List.of(command.arguments().get(2).split(",")))));
    all.put("umount", command -> done(command, () -> kernel.unmount(lastPath(command))));
    all.put("blockdev", onDisk(this::blockdev));
    all.put(
        "od", onDisk((command, disk) -> printed(command, Integer.toString(disk.timesWritten()))));
    all.put(
        "blkid",
        onDisk(
            (command, disk) ->
                CommandResult.of(
                    command, disk.signature().isEmpty() ? 2 : 0, disk.signature(), "")));
    all.put(
        "cmp",
        onDisk(
            (command, disk) ->
                CommandResult.of(
                    command, disk.isZeroed() || isFlagProbe(command) ? 0 : 1, "", "")));
    all.put("e2fsck", onDisk((command, disk) -> printed(command, "clean")));
    for (String name : List.of("resize2fs", "xfs_growfs")) {
      all.put(name, onDisk((command, disk) -> done(command, disk::growFileSystem)));
    }
    for (String type : List.of("ext2", "ext3", "ext4", "xfs")) {
      all.put("mkfs." + type, onDisk((command, disk) -> done(command, () -> disk.format(type))));
    }
    return all;
  }

  /** Keeps the commands of other plugins, which may be meant for a server, from real files. */
  private static Function<Command, CommandResult> forLocal(
      Function<Command, CommandResult> program) {
    return command ->
        command.arguments().stream().anyMatch(word -> word.contains("/plugins/local/"))
            ? program.apply(command)
            : CommandResult.of(command, 127, "", command.arguments().get(0) + " is not scripted");
  }

  private Function<Command, CommandResult> onDisk(
      BiFunction<Command, FakeDisk, CommandResult> work) {
    return command -> {
      String path =
          command.arguments().stream().filter(word -> word.startsWith("/")).findFirst().orElse("");
      return kernel
          .diskAt(Path.of(path))
          .map(disk -> work.apply(command, disk))
          .orElseGet(() -> CommandResult.of(command, 2, "", path + ": No such file or directory"));
    };
  }

  private CommandResult blockdev(Command command, FakeDisk disk) {
    Path device = lastPath(command);
    return switch (command.arguments().get(1)) {
      case "--setro" -> done(command, () -> kernel.writeProtected.add(device));
      case "--setrw" -> done(command, () -> kernel.writeProtected.remove(device));
      case "--getro" -> printed(command, kernel.writeProtected.contains(device) ? "1" : "0");
      default -> printed(command, Long.toString(disk.sizeBytes()));
    };
  }

  private CommandResult stat(Command command) {
    Path path = lastPath(command);
    List<Path> paths =
        command.arguments().stream().filter(word -> word.startsWith("/")).map(Path::of).toList();
    Optional<Path> broken = paths.stream().filter(kernel::isBroken).findFirst();
    if (broken.isPresent()) {
      return CommandResult.of(
          command, 1, "", "stat: " + broken.get() + ": Transport endpoint is not connected");
    }
    if (command.arguments().contains("%b")) {
      return holdsData(path) ? printed(command, "2048") : RealPrograms.runToTheEnd(command);
    }
    return printed(command, String.join("\n", paths.stream().map(this::figures).toList()));
  }

  private String figures(Path path) {
    long blocks =
        kernel.diskAt(path).map(FakeDisk::fileSystemBytes).orElse(Sizes.GIB) / BLOCK_BYTES;
    return "%d %d %d %d 1000 990".formatted(BLOCK_BYTES, blocks, blocks - 1, blocks - 1);
  }

  private synchronized boolean holdsData(Path file) {
    return images.find(file).filter(disk -> !disk.isZeroed()).isPresent();
  }

  /** Copies a file as if the disk had reflinks, with what its loop devices were given. */
  private synchronized CommandResult cp(Command command) {
    Path from = Path.of(command.arguments().get(command.arguments().size() - 2));
    Path to = lastPath(command);
    CommandResult result =
        RealPrograms.runToTheEnd(Command.of("cp", from.toString(), to.toString()));
    if (result.succeeded()) {
      images.find(from).ifPresent(disk -> diskOf(to).withContentOf(disk));
    }
    return result;
  }

  private synchronized CommandResult losetup(Command command) {
    Path path = lastPath(command);
    List<String> words = command.arguments();
    if (words.contains("--associated")) {
      return printed(
          command,
          kernel.loops.entrySet().stream()
              .filter(loop -> loop.getValue().equals(path))
              .map(Map.Entry::getKey)
              .map(loop -> row(loop, words.get(words.indexOf("--output") + 1)))
              .collect(Collectors.joining()));
    }
    if (words.contains("--find")) {
      Path loop = attachLoop(path);
      if (words.contains("--read-only")) {
        readOnlyLoops.add(loop);
      }
      return printed(command, loop.toString());
    }
    Path backing = kernel.loops.get(path);
    if (backing == null) {
      return CommandResult.of(command, 1, "", "losetup: " + path + ": No such device or address");
    }
    if (words.contains("BACK-FILE")) {
      return printed(command, backing.toString());
    }
    if (words.contains("--detach")) {
      kernel.detach(path);
    } else {
      diskOf(backing);
    }
    return printed(command, "");
  }

  private String row(Path loop, String columns) {
    return Stream.of(columns.split(","))
        .map(
            column ->
                switch (column) {
                  case "NAME" -> loop.toString();
                  case "RO" -> readOnlyLoops.contains(loop) ? " 1" : " 0";
                  case "AUTOCLEAR" -> kernel.autoclear.contains(loop) ? " 1" : " 0";
                  default -> " 0";
                })
        .collect(Collectors.joining(" ", "", "\n"));
  }

  private Path attachLoop(Path backing) {
    Path device =
        IntStream.iterate(0, number -> number + 1)
            .mapToObj(number -> Path.of("/dev/loop" + number))
            .filter(candidate -> !kernel.loops.containsKey(candidate))
            .findFirst()
            .orElseThrow();
    readOnlyLoops.remove(device);
    kernel.loops.put(device, backing);
    kernel.disks.put(device, diskOf(backing));
    return device;
  }

  /** Returns the disk behind a file, with the size that the file has now. */
  private FakeDisk diskOf(Path backing) {
    FakeDisk device = kernel.disks.get(backing);
    if (device != null) {
      return device;
    }
    return images.open(backing).orElseGet(() -> new FakeDisk(() -> 0));
  }

  /** One byte is compared only to see whether mkfs.xfs was cut short, which here it never is. */
  private static boolean isFlagProbe(Command command) {
    return command.arguments().get(2).equals("1");
  }

  private static Path lastPath(Command command) {
    return Path.of(command.arguments().get(command.arguments().size() - 1));
  }

  private static CommandResult printed(Command command, String output) {
    return CommandResult.of(command, 0, output, "");
  }

  private static CommandResult done(Command command, Runnable effect) {
    effect.run();
    return printed(command, "");
  }
}

package io.davit.testkit;

import io.davit.api.ErrorKind;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.api.host.MountFailedException;
import io.davit.api.host.Mounts;
import io.davit.api.host.SshTarget;
import io.davit.core.DavitBuilder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A stand-in for a machine's programs, mount table and disks. It knows the programs that the
 * runtime itself runs; any other is "not installed" until {@link #program} scripts it. Mounts hold
 * no data. One node can serve several runtimes in turn, as a machine does across restarts.
 */
public final class FakeNode {
  private final FakeKernel kernel = new FakeKernel();
  private final Map<String, Function<Command, CommandResult>> programs =
      new ConcurrentHashMap<>(new FakeTools(kernel).programs());
  private final List<Command> commandLog = new CopyOnWriteArrayList<>();
  private final List<MountCall> mountLog = new CopyOnWriteArrayList<>();
  private volatile Consumer<MountCall> mountHelper = call -> {};

  /** Makes a runtime use this node. Commands over SSH come here too. */
  public DavitBuilder install(DavitBuilder builder) {
    return builder
        .privileged(true)
        .decorate(Commands.class, real -> commands())
        .decorate(Mounts.class, real -> mounts());
  }

  /** Scripts a program, or replaces one. */
  public FakeNode program(String name, Function<Command, CommandResult> behaviour) {
    programs.put(name, behaviour);
    return this;
  }

  /** Makes programs count as installed, such as mount helpers, which only {@code mount} runs. */
  public FakeNode installed(String... names) {
    for (String name : names) {
      programs.putIfAbsent(
          name, command -> CommandResult.of(command, 127, "", name + " is not scripted"));
    }
    return this;
  }

  /** Sets what judges each mount that is not a bind. It refuses with {@link #mountFailure}. */
  public FakeNode onMount(Consumer<MountCall> helper) {
    mountHelper = helper;
    return this;
  }

  /** Returns the error of a mount helper that has printed this. */
  public static MountFailedException mountFailure(MountCall call, String output) {
    return new MountFailedException(call, CommandResult.of(Command.of("mount"), 32, "", output));
  }

  /** Makes a disk appear as a device. */
  public void plug(Path device, FakeDisk disk) {
    kernel.disks.put(device, disk);
  }

  public void unplug(Path device) {
    kernel.disks.remove(device);
    kernel.writeProtected.remove(device);
  }

  /** Breaks the file system at a path, and all its binds, as the death of a FUSE client does. */
  public void breakMount(Path target) {
    kernel.breakMount(target);
  }

  /** Forgets every mount and device. */
  public void reboot() {
    kernel.reboot();
  }

  /** Returns the devices that are plugged in, loop devices included. */
  public Map<Path, FakeDisk> devices() {
    return Map.copyOf(kernel.disks);
  }

  /** Returns the commands run so far. */
  public List<Command> commandLog() {
    return List.copyOf(commandLog);
  }

  /** Returns the mounts tried so far, without binds. */
  public List<MountCall> mountLog() {
    return List.copyOf(mountLog);
  }

  public Commands commands() {
    return new Commands() {
      @Override
      public CommandResult run(Command command) {
        commandLog.add(command);
        String name = command.arguments().get(0);
        return Optional.ofNullable(programs.get(name))
            .orElseThrow(() -> ErrorKind.UNAVAILABLE.error("the program %s is not installed", name))
            .apply(command);
      }

      @Override
      public boolean has(String program) {
        return programs.containsKey(program);
      }

      @Override
      public Commands over(SshTarget target) {
        return this;
      }
    };
  }

  public Mounts mounts() {
    return new Mounts() {
      @Override
      public List<MountEntry> table() {
        return kernel.table();
      }

      @Override
      public void mount(MountCall call) {
        if (!call.hasOption("bind")) {
          mountLog.add(call);
          mountHelper.accept(call);
        }
        kernel.mount(call);
      }

      @Override
      public void unmount(Path target) {
        kernel.unmount(target);
      }
    };
  }
}

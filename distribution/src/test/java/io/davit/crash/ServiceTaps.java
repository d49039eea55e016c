package io.davit.crash;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.Http;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import io.davit.api.host.SshTarget;
import io.davit.core.DavitBuilder;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** Turns each use of a host service into an {@link Effect}. */
final class ServiceTaps {
  static final String NOISE = "\u0001ÿ<html>{\"\n-1 [%s] = ../'\n";

  private ServiceTaps() {}

  /** Wraps the services, outside whatever the back end has put around them. */
  static DavitBuilder install(
      DavitBuilder builder, BackEnd backEnd, Freezer freezer, Interference interference) {
    AtomicReference<Http> plain = new AtomicReference<>();
    builder.decorate(Http.class, real -> plain.updateAndGet(unused -> real));
    return backEnd
        .connect(builder)
        .decorate(
            Commands.class, real -> new TappedCommands(freezer.around(real), interference, false))
        .decorate(Mounts.class, real -> new TappedMounts(real, interference))
        .decorate(
            Http.class,
            real -> request -> interference.around(HttpFaults.effect(request, real, plain.get())));
  }

  private record TappedCommands(Commands real, Interference interference, boolean remote)
      implements Commands {
    @Override
    public CommandResult run(Command command) {
      Supplier<CommandResult> work = () -> real.run(command);
      Map<Fault, Supplier<CommandResult>> failures = unanswered(work);
      if (remote) {
        failures.put(Fault.OUTAGE, failures.get(Fault.LOST_ANSWER));
      }
      failures.put(Fault.ERROR, () -> CommandResult.of(command, 1, "", "Input/output error"));
      failures.put(
          Fault.GARBAGE, () -> CommandResult.of(command, work.get().exitCode(), NOISE, NOISE));
      String request = command.arguments() + " " + command.environment() + " " + command.input();
      failures.put(Fault.ECHO, () -> CommandResult.of(command, 1, request, request));
      return interference.around(new Effect<>(command.toString(), work, failures));
    }

    @Override
    public boolean has(String program) {
      return real.has(program);
    }

    @Override
    public Commands over(SshTarget target) {
      return new TappedCommands(real.over(target), interference, true);
    }
  }

  private record TappedMounts(Mounts real, Interference interference) implements Mounts {
    @Override
    public List<MountEntry> table() {
      interference.reading("a read of the mount table");
      return real.table();
    }

    @Override
    public void mount(MountCall call) {
      String request =
          call.options() + " " + call.environment().values().stream().map(Secret::reveal).toList();
      change(
          "mount -t " + call.type(),
          () -> real.mount(call),
          Map.of(
              Fault.ERROR, FakeNode.mountFailure(call, "Input/output error"),
              Fault.ECHO, FakeNode.mountFailure(call, request)));
    }

    @Override
    public void unmount(Path target) {
      change(
          "umount " + target.getFileName(),
          () -> real.unmount(target),
          Map.of(
              Fault.ERROR,
              ErrorKind.IN_USE.error("%s is busy", target),
              Fault.ECHO,
              ErrorKind.FAILED.error("%s is still mounted", real.at(target).orElse(null))));
    }

    private void change(String label, Runnable change, Map<Fault, StorageException> refusals) {
      Supplier<Boolean> work =
          () -> {
            change.run();
            return true;
          };
      Map<Fault, Supplier<Boolean>> failures = unanswered(work);
      refusals.forEach((fault, error) -> failures.put(fault, failing(error)));
      interference.around(new Effect<>(label, work, failures));
    }
  }

  /** A program that overruns is killed, whether or not it has done its work. */
  private static <T> Map<Fault, Supplier<T>> unanswered(Supplier<T> work) {
    Supplier<T> overrun = failing(ErrorKind.OUTCOME_UNKNOWN.error("it did not end in time"));
    Map<Fault, Supplier<T>> failures = new EnumMap<>(Fault.class);
    failures.put(Fault.TIME_OUT, overrun);
    failures.put(Fault.LOST_ANSWER, after(work, overrun));
    return failures;
  }

  /** Does the work, and answers with something else. */
  static <T> Supplier<T> after(Supplier<T> work, Supplier<T> answer) {
    return () -> {
      requireNonNull(work.get());
      return answer.get();
    };
  }

  private static <T> Supplier<T> failing(StorageException error) {
    return () -> {
      throw error;
    };
  }
}

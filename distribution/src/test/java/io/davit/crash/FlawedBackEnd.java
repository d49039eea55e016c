package io.davit.crash;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.core.DavitBuilder;
import io.davit.testkit.FakeNode;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A sound back end for {@link FlawedPlugin}. */
final class FlawedBackEnd implements BackEnd {
  private final FlawedPlugin.Flaw flaw;
  private final FakeNode node = new FakeNode();
  private final Map<String, Long> sizes = new ConcurrentHashMap<>();
  private final AtomicInteger removals = new AtomicInteger();

  FlawedBackEnd(FlawedPlugin.Flaw flaw) {
    this.flaw = flaw;
    Stream.of("raise", "add", "remove").forEach(program -> node.program(program, this::serve));
  }

  @Override
  public FakeNode node() {
    return node;
  }

  @Override
  public DavitBuilder connect(DavitBuilder builder) {
    return node.install(builder).plugin(FlawedPlugin.class);
  }

  @Override
  public String manifests() {
    return BackEnd.storageClass("flawed.davit.io", Map.of("flaw", flaw.name()));
  }

  @Override
  public Map<String, Long> volumes() {
    return BackEnd.keyedByRemovals(sizes, removals.get());
  }

  private CommandResult serve(Command command) {
    List<String> words = command.arguments();
    if (words.get(0).equals("remove")) {
      sizes.remove(words.get(1));
      removals.incrementAndGet();
    } else {
      sizes.merge(
          words.get(1),
          Long.valueOf(words.get(2)),
          words.get(0).equals("add") ? Long::sum : Long::max);
    }
    return CommandResult.of(command, 0, "", "");
  }
}

package io.davit.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.davit.core.claims.OverridePlan;
import io.davit.core.claims.OverridePlan.Change;
import io.davit.core.claims.OverridePlan.Item;
import io.davit.core.claims.OverrideRequest;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Shows what {@code set volumes} would do or has done, and how to undo it. */
record OverrideText(
    OverridePlan plan, OverrideRequest request, GivenOptions given, boolean applied) {
  private static final int WIDEST_VALUE = 60;

  void print(PrintWriter out, boolean inCluster) {
    Table table = new Table(List.of("VOLUME", "CLAIM", "KEY", "FROM", "TO"));
    for (Item item : plan.items()) {
      for (Change change : item.changes()) {
        table.add(
            List.of(
                item.name(),
                item.claim().map(String::valueOf).orElse(""),
                change.key(),
                shortened(change.before()),
                shortened(change.after())));
      }
    }
    if (changing().findAny().isPresent()) {
      table.print(out);
      out.println();
    }
    long volumes = changing().filter(OverrideText::isVolume).count();
    long snapshots =
        changing().count()
            - volumes
            + plan.items().stream().mapToLong(one -> one.snapshots().size()).sum();
    long all = plan.items().stream().filter(OverrideText::isVolume).count();
    out.printf(
        "%d of %s and %s %s in the %s.%n",
        volumes,
        Amounts.counted(all, "volume"),
        Amounts.counted(snapshots, "snapshot"),
        applied ? "changed" : "would change",
        inCluster ? "cluster" : "catalog");
    plan.notes().forEach(note -> out.println("Note: " + note));
    plan.classNeeds()
        .forEach(
            (name, parameters) -> {
              out.printf(
                  "%nClass %s itself is not changed. For its new volumes, %s these parameters:%n",
                  name, inCluster ? "delete it and create it with" : "apply it with");
              parameters.forEach(
                  (key, value) -> out.println("  " + key + ": " + TextNode.valueOf(value)));
            });
    if (!applied && volumes + snapshots > 0) {
      out.printf("%nTo make the changes:%n  %s --apply%n", given.without(List.of()));
    } else if (!undo().isEmpty()) {
      out.printf("%nTo undo them:%n");
      undo().forEach(line -> out.println("  " + line));
    }
    out.flush();
  }

  JsonNode json() {
    ObjectNode json = Json.object().put("applied", applied);
    ArrayNode items = json.putArray("volumes");
    for (Item item : plan.items()) {
      ObjectNode entry = items.addObject().put("name", item.name());
      item.claim().ifPresent(claim -> entry.put("claim", claim.toString()));
      item.snapshots().forEach(entry.putArray("snapshots")::add);
      ArrayNode changes = entry.putArray("changes");
      for (Change change : item.changes()) {
        changes
            .addObject()
            .put("key", change.key())
            .put("from", change.before().orElse(null))
            .put("to", change.after().orElse(null));
      }
    }
    ObjectNode classes = json.putObject("classNeeds");
    plan.classNeeds().forEach((name, needs) -> needs.forEach(classes.putObject(name)::put));
    plan.notes().forEach(json.putArray("notes")::add);
    undo().forEach(json.putArray("undo")::add);
    return json;
  }

  /** Returns a command for each set of volumes that had the same overrides before. */
  private List<String> undo() {
    Map<List<String>, List<String>> namesByWords = new LinkedHashMap<>();
    changing()
        .forEach(
            item ->
                namesByWords
                    .computeIfAbsent(
                        item.changes().stream().map(OverrideText::inverse).toList(),
                        words -> new ArrayList<>())
                    .add(item.name()));
    List<String> commands = new ArrayList<>();
    namesByWords.forEach(
        (words, names) -> {
          boolean wholeClass =
              request.className().isPresent() && names.size() == plan.items().size();
          List<String> all = new ArrayList<>(List.of("volumes"));
          all.addAll(wholeClass ? List.of() : names);
          all.addAll(words);
          commands.add(
              given.with(
                      all,
                      wholeClass
                          ? List.of("--output", "--apply")
                          : List.of("--output", "--apply", "--class"))
                  + " --apply");
        });
    return commands;
  }

  private static String inverse(Change change) {
    return change.key() + (change.wasOverride() ? "=" + change.before().orElseThrow() : "-");
  }

  private Stream<Item> changing() {
    return plan.items().stream().filter(item -> !item.changes().isEmpty());
  }

  private static boolean isVolume(Item item) {
    return !item.name().contains("/");
  }

  private static String shortened(Optional<String> value) {
    String text = value.orElse("");
    return text.length() > WIDEST_VALUE ? text.substring(0, WIDEST_VALUE) + "..." : text;
  }
}

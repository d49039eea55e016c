package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Kind;
import java.util.List;
import java.util.stream.Stream;

/**
 * Reads the objects of a kind a page at a time, by namespace and name, so that a listing needs
 * little memory and holds no lock. An object that is stored or removed meanwhile may or may not be
 * seen. Every other one is seen once.
 */
record ObjectPages(Database database, Kind kind) {
  static final int PAGE_ROWS = 200;

  private record Stored(String namespace, String name, String json) {}

  Stream<ObjectNode> all() {
    return from("").map(row -> Json.parse(row.json()));
  }

  Stream<ObjectNode> in(String namespace) {
    return from(namespace)
        .takeWhile(row -> row.namespace().equals(namespace))
        .map(row -> Json.parse(row.json()));
  }

  private Stream<Stored> from(String namespace) {
    return Stream.iterate(after(namespace, ""), page -> !page.isEmpty(), this::next)
        .flatMap(List::stream);
  }

  private List<Stored> next(List<Stored> page) {
    Stored last = page.get(page.size() - 1);
    return page.size() < PAGE_ROWS ? List.of() : after(last.namespace(), last.name());
  }

  private List<Stored> after(String namespace, String name) {
    return database.query(
        row -> new Stored(row.getString(1), row.getString(2), row.getString(3)),
        "SELECT namespace, name, object FROM objects WHERE kind = ? AND (namespace, name) > (?, ?) ORDER BY namespace, name LIMIT ?",
        kind.kubernetesName(),
        namespace,
        name,
        PAGE_ROWS);
  }
}

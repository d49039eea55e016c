package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.claims.Claims;
import io.davit.core.claims.PlaceInfo;
import java.util.List;

/** {@code get places} and {@code delete place}: the back ends that only an audit still visits. */
final class Places {
  private Places() {}

  static boolean isMeant(String word) {
    return word.equals("places") || word.equals("place");
  }

  static void print(DavitCommand davit, List<String> names, Output output) {
    List<PlaceInfo> places =
        Claims.read(
            davit.builder().home(), stored -> GetCommand.byName(stored.places(), names).toList());
    if (output != Output.TABLE) {
      output.print(Json.array(places.stream().map(Places::describe).toList()), davit.out());
    } else if (places.isEmpty()) {
      davit.err().println("none found");
    } else {
      Table table = new Table(List.of("NAME", "PROVISIONER", "VOLUME FORGOTTEN"));
      for (PlaceInfo place : places) {
        table.add(List.of(place.name(), place.provisioner(), place.holdsData() ? "yes" : "no"));
      }
      table.print(davit.out());
    }
  }

  static void forget(DavitCommand davit, List<String> names) {
    try (Progress progress = new Progress(davit, "forgetting");
        Claims claims = progress.open(davit.builder())) {
      names.forEach(claims::forgetPlace);
    }
  }

  private static ObjectNode describe(PlaceInfo place) {
    return Json.object()
        .put("name", place.name())
        .put("provisioner", place.provisioner())
        .put("volumeForgotten", place.holdsData());
  }
}

package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.catalog.Place;
import io.davit.core.internal.objects.Json;
import java.util.List;

/** {@code get places} and {@code delete place}: the back ends that only an audit still visits. */
final class Places {
  private Places() {}

  static boolean isMeant(String word) {
    return word.equals("places") || word.equals("place");
  }

  static void print(DavitCommand davit, List<String> names, Output output) {
    List<Place> all;
    try (Catalog catalog = new Catalog(davit.builder().home())) {
      all = catalog.places().all();
    }
    List<Place> places = names.isEmpty() ? all : names.stream().map(n -> named(all, n)).toList();
    if (output != Output.TABLE) {
      output.print(Json.array(places.stream().map(Places::describe).toList()), davit.out());
    } else if (places.isEmpty()) {
      davit.err().println("none found");
    } else {
      Table table = new Table(List.of("NAME", "PROVISIONER", "VOLUME FORGOTTEN"));
      for (Place place : places) {
        table.add(
            List.of(place.name(), place.request().provisioner(), place.holdsData() ? "yes" : "no"));
      }
      table.print(davit.out());
    }
  }

  static void forget(DavitCommand davit, List<String> names) {
    try (Catalog catalog = new Catalog(davit.builder().home())) {
      for (String name : names) {
        if (catalog.places().forget(name)) {
          davit.out().println("place " + name + " forgotten; its back end is left alone");
        } else {
          davit.notices().notice("there is no place " + name + ", so there is nothing to delete");
        }
      }
    }
  }

  private static Place named(List<Place> places, String name) {
    return places.stream()
        .filter(place -> place.name().equals(name))
        .findFirst()
        .orElseThrow(() -> ErrorKind.NOT_FOUND.error("there is no place %s", name));
  }

  private static ObjectNode describe(Place place) {
    return Json.object()
        .put("name", place.name())
        .put("provisioner", place.request().provisioner())
        .put("volumeForgotten", place.holdsData());
  }
}

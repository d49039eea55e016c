package io.davit.core.internal.catalog;

import static io.davit.core.internal.catalog.ObjectPages.PAGE_ROWS;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ObjectRef;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ObjectPagesTest {
  @TempDir Path home;

  @ParameterizedTest
  @ValueSource(ints = {0, PAGE_ROWS - 1, PAGE_ROWS, PAGE_ROWS + 1})
  void pagesHoldWhatOneQueryWould(int inEachNamespace) {
    try (Catalog catalog = filled(inEachNamespace, "a", "a-b", "c")) {
      ObjectPages pages = new ObjectPages(catalog.database, Kind.CLAIM);

      assertThat(pages.all().toList())
          .hasSize(3 * inEachNamespace)
          .isEqualTo(catalog.list(Kind.CLAIM));
      for (String namespace : List.of("a", "a-b", "b", "c")) {
        assertThat(pages.in(namespace).toList()).isEqualTo(catalog.list(Kind.CLAIM, namespace));
      }
    }
  }

  @Test
  void removingWhatHasBeenReadSkipsNothing() {
    try (Catalog catalog = filled(PAGE_ROWS + 5, "a")) {
      List<String> seen = new ArrayList<>();
      catalog.stream(Kind.CLAIM)
          .map(object -> object.at("/metadata/name").asText())
          .forEach(
              name -> {
                if (seen.size() % 50 == 49) {
                  catalog.remove(Key.claim(ObjectRef.of("a", name)));
                }
                seen.add(name);
              });

      assertThat(seen).hasSize(PAGE_ROWS + 5).doesNotHaveDuplicates();
    }
  }

  private Catalog filled(int count, String... namespaces) {
    Catalog catalog = new Catalog(home);
    catalog.atomically(
        () -> {
          for (String namespace : namespaces) {
            for (int n = 0; n < count; n++) {
              Key key = Key.claim(ObjectRef.of(namespace, "c" + n));
              catalog.put(key, key.newObject(), Json.object());
            }
          }
        });
    return catalog;
  }
}

package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutputTest {
  @ParameterizedTest
  @CsvSource({"JSON, 0", "JSON, 1", "JSON, 3", "YAML, 0", "YAML, 1", "YAML, 3"})
  void aListIsPrintedAsItsWholeTreeWouldBe(Output output, int count) {
    List<ObjectNode> items =
        Collections.nCopies(
            count,
            Json.parse("{\"a\": {\"b\": [1, {\"c\": \"x\\n\\ny \"}], \"d\": []}, \"e\": {}}"));
    ObjectNode whole = Json.object().put("apiVersion", "v1").put("kind", "List");
    whole.set("items", Json.array(items));

    assertThat(Checkup.textOf(out -> output.printList(items.stream(), out)))
        .isEqualTo(Checkup.textOf(out -> output.print(whole, out)));
  }
}

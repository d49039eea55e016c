package io.davit.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ParametersTest {
  private static final Parameter<String> URL_TEXT = Parameter.text("restUrl").required();
  private static final Parameter<Integer> COPIES =
      Parameter.integer("copies", 1, 3).withDefault("2");
  private static final Parameter<Integer> LOWEST = Parameter.integer("lowest", 0, 9).keepingEmpty();
  private static final Parameter<List<String>> ZONES = Parameter.list("zones");
  private static final Parameter<Boolean> FAST = Parameter.flag("fast");
  private static final Parameter<ObjectRef> KEY = Parameter.secret("key");
  private static final List<Parameter<?>> ALL = List.of(URL_TEXT, COPIES, LOWEST, ZONES, FAST, KEY);

  @Test
  void namesIgnoreCaseAndEmptyMeansUnset() {
    Parameters parsed =
        Parameters.parse(
            ALL,
            Map.of(
                "RESTURL", "u", "resturl", "u", "copies", "", "zones", " a, ,b", "fast", "TRUE"));

    assertThat(parsed.get(URL_TEXT)).isEqualTo("u");
    assertThat(parsed.get(COPIES)).isEqualTo(2);
    assertThat(parsed.isSet(COPIES)).isFalse();
    assertThat(parsed.get(ZONES)).containsExactly("a", "b");
    assertThat(parsed.get(FAST)).isTrue();
    assertThat(parsed.find(LOWEST)).isEmpty();
  }

  @Test
  void everyProblemIsReportedAtOnce() {
    assertThatThrownBy(
            () ->
                Parameters.parse(
                    ALL,
                    Map.of(
                        "copys", "1", "lowest", "", "fast", "yes", "zones", "a", "Zones", "b",
                        "key", "hunter2")))
        .hasMessageContainingAll(
            "unknown parameter \"copys\" (did you mean \"copies\"?)",
            "parameter lowest: \"\" is not a whole number from 0 to 9",
            "parameter fast: unknown value \"yes\"",
            "\"Zones\" and \"zones\" are one parameter",
            "parameter restUrl is required")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aWrongDeclarationFailsWhereItIsMade() {
    assertThatThrownBy(() -> COPIES.withDefault("7")).hasMessageContaining("from 1 to 3");
    assertThatThrownBy(() -> PluginInfo.builder("x").parameters(COPIES, Parameter.text("COPIES")))
        .hasMessageContaining("twice");
    assertThatThrownBy(() -> PluginInfo.builder("../x")).hasMessageContaining("plugin id");
  }

  @Test
  void aRequiredParameterHasNoDefault() {
    assertThatThrownBy(() -> Parameter.text("pool").withDefault("a").required())
        .hasMessage("parameter pool cannot be required and have a default");
  }

  @Test
  void aSecondDeclarationAddsToTheFirst() {
    PluginInfo.Builder info =
        PluginInfo.builder("a").parameters(Parameter.text("one")).parameters(Parameter.text("two"));

    assertThat(info.build().parameters()).map(Parameter::name).containsExactly("one", "two");
    assertThatThrownBy(() -> info.parameters(Parameter.text("ONE"))).hasMessageContaining("twice");
  }
}

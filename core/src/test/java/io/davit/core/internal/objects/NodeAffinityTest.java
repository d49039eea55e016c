package io.davit.core.internal.objects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.core.VolumeText;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class NodeAffinityTest {
  private static final String LONG_NAME = "ip-10-0-0-1." + "long.".repeat(20) + "internal";
  private static final List<Topology> ZONES =
      List.of(Topology.of("zone", "a"), Topology.of(Map.of("zone", "b", "rack", "7")));

  static Stream<Volume> volumes() {
    return Stream.of(
        volume("", List.of()),
        volume("n1", List.of()),
        volume("no label_", List.of()),
        volume("", ZONES),
        volume("n1", ZONES),
        volume("n1", List.of(NodeSegment.of("n1"))),
        volume(LONG_NAME, List.of(NodeSegment.of(LONG_NAME))),
        volume("", List.of(NodeSegment.of("n1"))),
        volume("", List.of(NodeSegment.of("n1"), NodeSegment.of("n2"))),
        volume("", List.of(Topology.of(NodeFacts.HOSTNAME_LABEL, "n1"))));
  }

  @ParameterizedTest
  @MethodSource("volumes")
  void aVolumeComesBackWholeFromItsObjectAndItsText(Volume volume) {
    assertThat(PersistentVolumes.readCsi(PersistentVolumes.write(volume))).isEqualTo(volume);
    assertThat(VolumeText.read(VolumeText.write(volume))).isEqualTo(volume);
  }

  @Test
  void eachPlaceIsATermWithOneRuleForEachSegment() {
    assertThat(PersistentVolumes.write(volume("", ZONES)).at("/spec/nodeAffinity"))
        .isEqualTo(
            json(
                """
                {'required': {'nodeSelectorTerms': [
                  {'matchExpressions': [{'key': 'zone', 'operator': 'In', 'values': ['a']}]},
                  {'matchExpressions': [{'key': 'rack', 'operator': 'In', 'values': ['7']},
                                        {'key': 'zone', 'operator': 'In', 'values': ['b']}]}]}}
                """));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {'key':'zone','operator':'In','values':['a','b']} | [zone=a, zone=b]
          {'key':'zone','operator':'In','values':['a']},{'key':'gpu','operator':'Exists'} | [zone=a]
          {'key':'zone','operator':'NotIn','values':['a']} | []
          {'key':'zone','operator':'In','values':['no label']} | []
          """)
  void aHandWrittenAffinityGivesThePlacesThatItsInRulesName(String rules, String places) {
    ObjectNode object = PersistentVolumes.write(volume("", List.of()));
    object
        .withObject("/spec/nodeAffinity")
        .set("required", json("{'nodeSelectorTerms':[{'matchExpressions':[" + rules + "]}]}"));

    assertThat(PersistentVolumes.readCsi(object).accessibleFrom()).hasToString(places);
  }

  @Test
  void allowedTopologiesAreMultipliedOutWithoutRepeats() {
    assertThat(
            allowed(
                """
                {'matchLabelExpressions': [{'key': 'zone', 'values': ['a', 'b']},
                                           {'key': 'disk', 'values': ['x', 'y']}]},
                {'matchLabelExpressions': [{'key': 'zone', 'values': ['c', 'c']}]}
                """))
        .hasToString("[disk=x,zone=a, disk=y,zone=a, disk=x,zone=b, disk=y,zone=b, zone=c]");
  }

  @Test
  void allowedTopologiesThatNoNodeMeetsOrNoObjectHoldsAreRefused() {
    assertThatThrownBy(() -> allowed("{}"))
        .hasMessageStartingWith("allowedTopologies: no node can meet it");
    String fifty = Json.array(IntStream.range(0, 50).mapToObj(i -> "v" + i).toList()).toString();
    assertThatThrownBy(
            () ->
                allowed(
                    "{'matchLabelExpressions':[{'key':'a','values':%s},{'key':'b','values':%s}]}"
                        .formatted(fifty, fifty)))
        .hasMessageContaining("more than 2000 places");
  }

  private static List<Topology> allowed(String terms) {
    return new ClassObject(json("{'allowedTopologies':[" + terms + "]}")).allowedTopologies();
  }

  private static Volume volume(String node, List<Topology> places) {
    return Volume.builder("a.davit.io")
        .name("data")
        .handle("h")
        .sizeBytes(1024)
        .accessModes(Set.of(AccessMode.READ_WRITE_ONCE))
        .node(node)
        .accessibleFrom(places)
        .build();
  }

  private static ObjectNode json(String text) {
    return Json.parse(text.replace('\'', '"'));
  }
}

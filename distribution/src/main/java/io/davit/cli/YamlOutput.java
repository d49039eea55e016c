package io.davit.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Present;
import org.snakeyaml.engine.v2.api.lowlevel.Serialize;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/** Writes YAML that means the same to kubectl, which still reads {@code yes} as a boolean. */
final class YamlOutput {
  private static final Pattern PLAIN =
      Pattern.compile("(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z/][ -~]*|\\d+[kKMGTP]i?");

  private YamlOutput() {}

  static String write(JsonNode tree) {
    DumpSettings settings = DumpSettings.builder().setSplitLines(false).build();
    return new Present(settings)
        .emitToString(new Serialize(settings).serializeOne(node(tree)).iterator());
  }

  private static Node node(JsonNode tree) {
    return switch (tree.getNodeType()) {
      case OBJECT ->
          new MappingNode(
              Tag.MAP,
              tree.propertyStream()
                  .map(field -> new NodeTuple(text(field.getKey()), node(field.getValue())))
                  .toList(),
              FlowStyle.BLOCK);
      case ARRAY ->
          new SequenceNode(
              Tag.SEQ, tree.valueStream().map(YamlOutput::node).toList(), FlowStyle.BLOCK);
      case BOOLEAN -> new ScalarNode(Tag.BOOL, tree.asText(), ScalarStyle.PLAIN);
      case NUMBER ->
          new ScalarNode(
              tree.isIntegralNumber() ? Tag.INT : Tag.FLOAT, tree.asText(), ScalarStyle.PLAIN);
      case NULL -> new ScalarNode(Tag.NULL, "null", ScalarStyle.PLAIN);
      default -> text(tree.asText());
    };
  }

  private static Node text(String text) {
    return new ScalarNode(
        Tag.STR,
        text,
        PLAIN.matcher(text).matches() ? ScalarStyle.PLAIN : ScalarStyle.DOUBLE_QUOTED);
  }
}

package io.davit.core.internal.manifests;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.objects.Json;
import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;

/** Builds trees from YAML's events, so that each limit is checked before memory is spent. */
final class YamlTrees extends Trees {
  private static final char NO_BREAK_SPACE = '\u00A0';
  private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");
  private static final Pattern STANDARD_TAG =
      Pattern.compile("!|tag:yaml\\.org,2002:(str|int|float|bool|null|map|seq)");

  private final Map<String, JsonNode> anchors = new HashMap<>();
  private Iterator<Event> events = Collections.emptyIterator();

  YamlTrees(Budget budget) {
    super(budget);
  }

  @Override
  void read(String text) {
    checkLines(text);
    LoadSettings settings =
        LoadSettings.builder().setCodePointLimit(Integer.MAX_VALUE).setBufferSize(1 << 16).build();
    try {
      // Not the library's Parse, which its module does not export.
      events = new ParserImpl(settings, new StreamReader(settings, sparingReader(text)));
      while (events.hasNext()) {
        if (next().getEventId() == Event.ID.DocumentStart) {
          anchors.clear();
          Event first = next();
          int firstLine = line;
          addDocument(value(first, 1), firstLine);
        }
      }
    } catch (MarkedYamlEngineException e) {
      e.getProblemMark().ifPresent(mark -> line = mark.getLine() + 1);
      if (text.lines()
          .skip(Math.max(0, line - 2))
          .limit(2)
          .anyMatch(near -> near.indexOf(NO_BREAK_SPACE) >= 0)) {
        throw noBreakSpace();
      }
      String problem =
          e.getProblem().contains("(TAB)")
              ? "indent with spaces, not tabs"
              : e.getProblem().replaceAll("(?s)(tag handle|but found:).*", "$1 ...");
      String context =
          e.getContextMark()
              .filter(mark -> mark.getLine() + 1 != line)
              .map(mark -> " (" + e.getContext() + " from line " + (mark.getLine() + 1) + ")")
              .orElse("");
      throw ErrorKind.INVALID.error("this is not valid YAML: %s%s", problem, context);
    } catch (ReaderException e) {
      line = (int) Text.lineAt(text, Math.max(0, text.indexOf(e.getCodePoint())));
      throw ErrorKind.INVALID.error("YAML does not allow the character U+%04X", e.getCodePoint());
    } catch (YamlEngineException | IllegalArgumentException | IndexOutOfBoundsException e) {
      throw ErrorKind.INVALID.error("this is not valid YAML");
    }
  }

  /** The library overruns its buffer if a full one ends in half of a surrogate pair. */
  private static Reader sparingReader(String text) {
    return new StringReader(text) {
      @Override
      public int read(char[] buffer, int offset, int length) throws IOException {
        return super.read(buffer, offset, length > 1 ? length - 1 : length);
      }
    };
  }

  private void checkLines(String text) {
    line = 0;
    for (Iterator<String> lines = text.lines().iterator(); lines.hasNext(); ) {
      line++;
      if (lines.next().length() > Budget.MAX_YAML_LINE) {
        throw ErrorKind.INVALID.error(
            "a line of YAML is longer than %d MiB", Budget.MAX_YAML_LINE >> 20);
      }
    }
    line = 1;
  }

  private Event next() {
    Event event = events.next();
    event.getStartMark().ifPresent(mark -> line = mark.getLine() + 1);
    return event;
  }

  private JsonNode value(Event event, int depth) {
    if (event instanceof AliasEvent alias) {
      JsonNode anchored = anchors.get(alias.getAlias().getValue());
      if (anchored == null) {
        throw ErrorKind.INVALID.error(
            "this alias has no finished anchor before it; quote a value that starts with *");
      }
      spend(anchored, depth);
      return anchored;
    }
    budget.spendValue(depth);
    JsonNode node;
    if (event instanceof ScalarEvent scalar) {
      node = scalar(scalar);
    } else {
      checkTag(((CollectionStartEvent) event).getTag());
      node = event.getEventId() == Event.ID.MappingStart ? mapping(depth) : sequence(depth);
    }
    ((NodeEvent) event).getAnchor().ifPresent(anchor -> anchors.put(anchor.getValue(), node));
    return node;
  }

  private static JsonNode scalar(ScalarEvent scalar) {
    checkTag(scalar.getTag());
    boolean typed = scalar.getTag().map(tag -> !tag.endsWith("str")).orElse(scalar.isPlain());
    if (!typed) {
      return TextNode.valueOf(scalar.getValue());
    }
    return NULLS.contains(scalar.getValue())
        ? NullNode.getInstance()
        : new Unquoted(scalar.getValue());
  }

  private static void checkTag(Optional<String> tag) {
    if (tag.isPresent() && !STANDARD_TAG.matcher(tag.get()).matches()) {
      throw ErrorKind.INVALID.error(
          "this YAML tag is not understood; quote a value that starts with !");
    }
  }

  private JsonNode sequence(int depth) {
    ArrayNode array = Json.array(List.of());
    for (Event event = next(); event.getEventId() != Event.ID.SequenceEnd; event = next()) {
      array.add(value(event, depth + 1));
    }
    return array;
  }

  private JsonNode mapping(int depth) {
    int firstLine = line;
    ObjectNode object = Json.object();
    for (Event event = next(); event.getEventId() != Event.ID.MappingEnd; event = next()) {
      String key = key(event);
      checkKey(object, key, depth);
      object.set(key, value(next(), depth + 1));
    }
    JsonNode merged = object.remove("<<");
    if (merged != null) {
      for (JsonNode source : merged.isArray() ? merged : List.of(merged)) {
        if (!source.isObject()) {
          throw ErrorKind.INVALID.error("<< takes a mapping or a list of mappings");
        }
        source.forEachEntry(object::putIfAbsent);
      }
    }
    return finished(object, firstLine);
  }

  private static String key(Event event) {
    if (!(event instanceof ScalarEvent scalar)) {
      throw ErrorKind.INVALID.error(
          "a key must be plain text; is this a template that was not filled in?");
    }
    if (scalar.isPlain() && scalar.getValue().indexOf(NO_BREAK_SPACE) >= 0) {
      throw noBreakSpace();
    }
    return scalar.getValue();
  }

  private static StorageException noBreakSpace() {
    return ErrorKind.INVALID.error(
        "there is a no-break space (U+00A0) here, as in text copied from a web page; use plain spaces");
  }

  /** Charges for what an alias stands for, since checking the object will copy it. */
  private void spend(JsonNode node, int depth) {
    budget.spendValue(depth);
    budget.spendBytes(node.asText("").length());
    for (Map.Entry<String, JsonNode> field : node.properties()) {
      budget.spendValue(depth);
      budget.spendBytes(field.getKey().length());
    }
    node.forEach(child -> spend(child, depth + 1));
  }
}

package io.davit.core.internal.manifests;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The documents of one file, with the line on which each object starts. Parse errors never quote
 * the file, which may hold a Secret.
 */
abstract class Trees {
  final Budget budget;
  final List<JsonNode> documents = new ArrayList<>();
  private final IdentityHashMap<JsonNode, Integer> lines = new IdentityHashMap<>();

  /** The line that is being read. */
  int line = 1;

  Trees(Budget budget) {
    this.budget = budget;
  }

  /** Reads JSON, or else YAML. */
  static Trees parse(String text, String file, Budget budget) {
    StorageException jsonError = null;
    if (Pattern.compile("\\s*+[{\\[]").matcher(text).lookingAt()) {
      JsonTrees json = new JsonTrees(budget);
      try {
        return json.readAll(text, file);
      } catch (StorageException e) {
        if (!json.syntaxFailed) {
          throw e;
        }
        jsonError = e;
      }
    }
    try {
      return new YamlTrees(budget).readAll(text, file);
    } catch (StorageException e) {
      // Quoted keys mean that it was meant as JSON, not as YAML's flow style.
      boolean meantAsJson = Pattern.compile("[\\s\\[]*+\\{\\s*+\"").matcher(text).lookingAt();
      throw jsonError != null && meantAsJson ? jsonError : e;
    }
  }

  abstract void read(String text);

  final Trees readAll(String text, String file) {
    try {
      read(text);
      return this;
    } catch (StorageException e) {
      throw e.in(file + ":" + line);
    }
  }

  final int lineOf(JsonNode node, int otherwise) {
    return lines.getOrDefault(node, otherwise);
  }

  final void addDocument(JsonNode document, int firstLine) {
    if (!document.isNull()) {
      documents.add(document);
      lines.put(document, firstLine);
    }
  }

  final ObjectNode finished(ObjectNode object, int firstLine) {
    if (object.has("metadata")) {
      lines.put(object, firstLine);
    }
    return object;
  }

  final void checkKey(ObjectNode object, String key, int depth) {
    budget.spendValue(depth);
    if (object.has(key)) {
      String hint = key.equals("apiVersion") ? "; put a line with --- between documents" : "";
      throw ErrorKind.INVALID.error("duplicate key \"%s\"%s", Problems.shown(key), hint);
    }
  }
}

package io.davit.core.internal.view;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.DavitNamespace;
import io.davit.core.internal.nodecalls.CallerSettings;
import io.davit.core.internal.nodecalls.NodeCaller;
import io.davit.core.internal.nodecalls.NodeMounts;
import io.davit.core.internal.support.Threads;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Asks nodes for their mounts, all at once so that a silent one delays no other. */
final class AgentSurvey {
  private static final int MOST_AT_ONCE = 256;

  /**
   * What to ask one node.
   *
   * @param handles empty for all of its volumes
   */
  record Question(String driver, Set<String> handles) {}

  /** A node's mounts, or why they are not known. */
  record Answer(List<NodeMounts.Mounted> mounts, Optional<String> failure) {
    static Answer none(String why) {
      return new Answer(List.of(), Optional.of(why));
    }
  }

  private AgentSurvey() {}

  /** Returns an answer for each node. Each failure is also a gap. */
  static Map<String, Answer> ask(
      Scene scene, Map<String, Question> questions, boolean measure, Gaps gaps) {
    Map<String, Answer> answers = new TreeMap<>();
    if (!questions.isEmpty()) {
      try (NodeCaller caller = callerFor(scene)) {
        answers.putAll(askAll(caller, questions, measure));
      } catch (StorageException e) {
        String why = "no node was asked for its mounts: " + Gaps.describe(e);
        questions.keySet().forEach(node -> answers.put(node, Answer.none(why)));
      }
    }
    answers.values().forEach(answer -> answer.failure().ifPresent(gaps::add));
    return answers;
  }

  /** Finds what would stop every call, so that it is said once. */
  private static NodeCaller callerFor(Scene scene) {
    if (!scene.api.has(ApiResource.NODE_CALL)) {
      throw ErrorKind.UNSUPPORTED.error(
          "the cluster lacks the chart's CustomResourceDefinition nodecalls.davit.io");
    }
    String namespace = DavitNamespace.ofAgents(scene.api, scene.givenNamespace);
    for (String verb : List.of("create", "get", "delete")) {
      if (!scene.api.allows(verb, ApiResource.NODE_CALL, namespace, "")) {
        throw ErrorKind.DENIED.error(
            "that needs the right to %s nodecalls.davit.io in the namespace %s", verb, namespace);
      }
    }
    return new NodeCaller(scene.api, CallerSettings.ofTool(namespace));
  }

  private static Map<String, Answer> askAll(
      NodeCaller caller, Map<String, Question> questions, boolean measure) {
    ExecutorService threads = Executors.newFixedThreadPool(MOST_AT_ONCE, Threads.named("agents"));
    try {
      Map<String, CompletableFuture<Answer>> pending = new TreeMap<>();
      questions.forEach(
          (node, question) ->
              pending.put(
                  node,
                  CompletableFuture.supplyAsync(
                      () -> askOne(caller, node, question, measure), threads)));
      Map<String, Answer> answers = new TreeMap<>();
      pending.forEach((node, answer) -> answers.put(node, answer.join()));
      return answers;
    } finally {
      threads.shutdownNow();
    }
  }

  private static Answer askOne(NodeCaller caller, String node, Question question, boolean measure) {
    try {
      return new Answer(
          NodeMounts.ask(caller, node, question.driver(), question.handles(), measure),
          Optional.empty());
    } catch (StorageException e) {
      return Answer.none(Gaps.describe(e));
    }
  }
}

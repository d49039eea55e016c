package io.davit.core.internal.catalog;

import io.davit.api.GroupIdRange;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Keeps, for one command, the answers of plugins that are the same for every claim of a class. A
 * class that changes meanwhile is asked about again, and so is one that was refused.
 */
final class ClassAnswers {
  private record Question(
      Optional<String> className, String provisioner, Map<String, String> parameters) {
    Question(VolumeSpec request) {
      this(request.className(), request.provisioner(), request.parameters());
    }
  }

  private final Map<Question, Optional<GroupIdRange>> groupIds = new ConcurrentHashMap<>();
  private final Map<Question, Map<String, String>> parameters = new ConcurrentHashMap<>();

  Optional<GroupIdRange> groupIds(Volumes view, VolumeSpec request) {
    return answer(groupIds, request, () -> view.groupIds(request));
  }

  /**
   * Like {@link Volumes#withoutInlineSecrets}, for a request that has a class. It stores the Secret
   * once.
   */
  VolumeSpec withoutInlineSecrets(Volumes view, VolumeSpec request) {
    return request.toBuilder()
        .parameters(
            answer(parameters, request, () -> view.withoutInlineSecrets(request).parameters()))
        .build();
  }

  /** Not computeIfAbsent, in which a plugin that hangs could block the answers of another. */
  private static <T> T answer(Map<Question, T> answers, VolumeSpec request, Supplier<T> ask) {
    Question question = new Question(request);
    T answer = answers.get(question);
    if (answer == null) {
      answer = ask.get();
      answers.put(question, answer);
    }
    return answer;
  }
}

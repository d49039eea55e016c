package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.claims.InputException;
import io.davit.core.moves.ClaimSelection;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MovePlan.Status;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.Moves;
import io.davit.core.moves.RollbackOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;

/** Takes the selected claims through one form of {@code move}. Methods return the exit code. */
final class MoveRun {
  private final DavitCommand davit;
  private final Moves moves;
  private final Output output;
  private final MoveText text;
  private final Progress progress;
  private final Interruption signal;

  MoveRun(
      DavitCommand davit,
      Moves moves,
      Output output,
      MoveText text,
      Progress progress,
      Interruption signal) {
    this.davit = davit;
    this.moves = moves;
    this.output = output;
    this.text = text;
    this.progress = progress;
    this.signal = signal;
  }

  int plan(MoveSelection selection, MoveRequest request) {
    List<MovePlan> plans = plans(selection, request);
    print(plans.stream().map(MoveJson::of).toList(), () -> text.printPlan(plans));
    return 0;
  }

  int apply(MoveSelection selection, MoveRequest request) {
    List<MovePlan> plans = plans(selection, request);
    List<ObjectNode> entries = plans.stream().map(MoveJson::of).toList();
    int blocked = MoveText.with(plans, Status.BLOCKED).size();
    if (blocked > 0) {
      print(entries, () -> text.printFindings(plans));
      throw new InputException(
          ErrorKind.INVALID,
          "nothing was moved, since %s blocked"
              .formatted(
                  plans.size() == 1
                      ? "claim " + plans.get(0).claim() + " is"
                      : blocked
                          + " of "
                          + plans.size()
                          + " claims "
                          + (blocked == 1 ? "is" : "are")));
    }
    plans.stream()
        .flatMap(plan -> plan.notes().stream())
        .distinct()
        .forEach(note -> progress.notice(MoveText.withClaims(plans, note)));
    boolean begun = false;
    for (int i = 0; i < plans.size(); i++) {
      MovePlan plan = plans.get(i);
      ObjectNode entry = entries.get(i);
      if (!MoveText.isPending(plan)) {
        progress.changed(
            request.namesNode()
                ? "claim %s need not move".formatted(plan.claim())
                : "claim %s is of class %s already"
                    .formatted(plan.claim(), plan.toClass().orElse("")));
        continue;
      }
      try {
        requireNoSignal();
        boolean moved = moves.apply(plan.claim(), request, display(i, plans.size())).isPresent();
        entry.put("status", (moved ? Status.MOVED : Status.NOT_NEEDED).toString());
        begun = true;
      } catch (StorageException failure) {
        MoveJson.fail(entry, failure);
        print(entries, () -> {});
        int exit = davit.report(failure);
        tellOfTheRest(plans.stream().skip(i + 1L).filter(MoveText::isPending).count());
        return begun ? 1 : exit;
      }
    }
    boolean isOpen = plans.stream().anyMatch(plan -> plan.status() != Status.NOT_NEEDED);
    print(entries, isOpen ? text::printEndings : () -> {});
    return 0;
  }

  int finish(MoveSelection selection, String place) {
    return end(selection, place, "finished", moves::finish);
  }

  int rollBack(MoveSelection selection, RollbackOptions options, String place) {
    return end(
        selection,
        place,
        "rolled-back",
        (claim, listener) -> moves.rollBack(claim, options, listener));
  }

  /** A refusal has changed nothing, so the other claims go on. Any other failure stops the run. */
  private int end(
      MoveSelection selection,
      String place,
      String status,
      BiPredicate<ObjectRef, MoveListener> ending) {
    List<ObjectRef> claims = selection.toEnd(moves);
    if (claims.isEmpty()) {
      progress.tell("there is no open move %s of %s".formatted(selection.where(), place));
    }
    List<ObjectNode> entries = claims.stream().map(MoveJson::notTried).toList();
    List<StorageException> failures = new ArrayList<>();
    boolean changed = false;
    int tried = 0;
    while (tried < claims.size() && failures.stream().allMatch(InputException.class::isInstance)) {
      ObjectRef claim = claims.get(tried);
      ObjectNode entry = entries.get(tried);
      try {
        requireNoSignal();
        boolean wasOpen = ending.test(claim, display(tried, claims.size()));
        if (!wasOpen) {
          requireClaim(claim, place);
        }
        entry.put("status", wasOpen ? status : "not-open");
        changed |= wasOpen;
        if (!wasOpen) {
          progress.changed("claim %s has no open move in %s".formatted(claim, place));
        }
      } catch (StorageException failure) {
        MoveJson.fail(entry, failure);
        failures.add(failure);
      }
      tried++;
    }
    print(entries, () -> {});
    int exit = failures.stream().map(davit::report).toList().stream().reduce(Math::min).orElse(0);
    tellOfTheRest(claims.size() - tried);
    return changed ? Math.min(exit, 1) : exit;
  }

  /** A mistyped name must not read as a move that has ended. */
  private void requireClaim(ObjectRef claim, String place) {
    if (!moves.select(ClaimSelection.all().inNamespace(claim.namespace())).contains(claim)) {
      throw new InputException(
          ErrorKind.NOT_FOUND,
          "there is no claim %s, and no move of one, in %s".formatted(claim, place));
    }
  }

  private List<MovePlan> plans(MoveSelection selection, MoveRequest request) {
    List<MovePlan> plans = new ArrayList<>();
    for (ObjectRef claim : selection.toMove(moves, request)) {
      requireNoSignal();
      progress.show("looking at " + claim, "");
      plans.add(moves.plan(claim, request));
    }
    if (plans.isEmpty()) {
      progress.tell("there is no claim to move " + selection.where());
    }
    return plans;
  }

  private MoveListener display(int index, int count) {
    String place = count == 1 ? "" : "[%d/%d] ".formatted(index + 1, count);
    return new MoveDisplay(progress, place, System::nanoTime);
  }

  private void requireNoSignal() {
    if (signal.hasStruck()) {
      throw ErrorKind.FAILED.error("stopped by a signal");
    }
  }

  private void tellOfTheRest(long count) {
    if (count > 0) {
      davit
          .err()
          .println(
              "davit: %d more %s not tried. Repeat the command to go on"
                  .formatted(count, count == 1 ? "claim was" : "claims were"));
    }
  }

  private void print(List<ObjectNode> entries, Runnable forPeople) {
    progress.stop();
    if (output == Output.TABLE) {
      forPeople.run();
      davit.out().flush();
    } else {
      output.print(Json.object().set("claims", Json.array(entries)), davit.out());
    }
  }
}

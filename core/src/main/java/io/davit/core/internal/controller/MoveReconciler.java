package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.clustermoves.ClusterJournal;
import io.davit.core.internal.clustermoves.DeletedClaims;
import io.davit.core.internal.clustermoves.KubernetesMoveApi;
import io.davit.core.internal.clustermoves.MoveEntry;
import io.davit.core.moves.MoveListener;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends the moves whose claims have been deleted. It has no key: one run looks at all of them.
 * Journals are not watched. They are listed once for however many claims went in a few seconds.
 */
final class MoveReconciler implements Reconciler {
  private static final Logger LOG = LoggerFactory.getLogger(MoveReconciler.class);

  private static final MoveListener LOGGING =
      new MoveListener() {
        @Override
        public void notice(String line) {
          LOG.info(line);
        }
      };

  private final ReconcileContext context;
  private final AtomicBoolean due = new AtomicBoolean();

  MoveReconciler(ReconcileContext context) {
    this.context = context;
  }

  @Override
  public String name() {
    return "move";
  }

  /** Notices the moves whose claims may have gone while no controller was watching. */
  void load() {
    if (!journals().isEmpty()) {
      lookSoon();
    }
  }

  void lookSoon() {
    due.set(true);
  }

  /** Returns whether it is to be queued, once for all calls of {@link #lookSoon} so far. */
  boolean takeTurn() {
    return due.getAndSet(false);
  }

  @Override
  public Requeue reconcile(String unused) {
    Requeue next = Requeue.DONE;
    for (ObjectNode journal : journals()) {
      try {
        ClusterJournal.readUnlessCopy(journal).ifPresent(this::cleanUpIfClaimIsGone);
      } catch (StorageException e) {
        LOG.warn("cannot see to the move {}: {}", Meta.key(journal), EventRecorder.forOperator(e));
        next = Requeue.BACK_OFF;
      }
    }
    return next;
  }

  private List<ObjectNode> journals() {
    return context
        .api()
        .list(ApiResource.CONFIG_MAP, context.settings().namespace(), ClusterJournal.LABEL, "");
  }

  private void cleanUpIfClaimIsGone(MoveEntry entry) {
    boolean claimExists =
        context
            .state()
            .claims
            .find(entry.claim().toString())
            .filter(claim -> claim.uid().equals(entry.claimUid()))
            .isPresent();
    if (!claimExists) {
      DeletedClaims.cleanUp(
              new KubernetesMoveApi(context.api()), context.settings().namespace(), entry, LOGGING)
          .ifPresentOrElse(
              waiting -> lookSoon(),
              () -> LOG.info("cleaned up after the move of the deleted claim {}", entry.claim()));
    }
  }
}

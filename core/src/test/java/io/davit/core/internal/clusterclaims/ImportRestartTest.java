package io.davit.core.internal.clusterclaims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.core.claims.ImportOptions;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.UnfinishedImport;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When the mark of an unfinished import no longer lets a restart erase the volume. */
class ImportRestartTest extends ClaimsCluster {
  ImportRestartTest() throws IOException {}

  @BeforeEach
  void addClaim() {
    addBoundClaim("data", "ours");
  }

  @Test
  void anOldMarkErasesNothing() {
    markAt(Instant.now().minus(Duration.ofDays(2)));

    assertThatThrownBy(this::restart).hasMessageContaining("so it is not erased");
  }

  @Test
  void whatAPodHasWrittenIsNotErasedOnceItIsStopped() {
    markAt(Instant.now());
    addPod();
    assertThatThrownBy(this::restart).hasMessageContaining("used by pod db");
    api.delete(ApiResource.POD, "team", "db");

    assertThatThrownBy(this::restart).hasMessageContaining("so it is not erased");

    assertThat(last().isMarked()).isTrue();
  }

  @Test
  void thePodOfTheKilledImportDoesNotCount() {
    markAt(Instant.now());
    addPod();
    patch(ApiResource.POD, "db", "{'metadata':{'labels':{'davit.io/transfer':'davit-import-1'}}}");

    assertThatThrownBy(this::restart).hasMessageContaining("used by pod db");

    assertThat(last().mayErase(Instant.now())).isTrue();
  }

  private UnfinishedImport last() {
    ClaimObject claim = context.lookup().claim(DATA);
    return new UnfinishedImport(claim, context.lookup().volume(claim));
  }

  private void markAt(Instant time) {
    patch(
        ApiResource.CLAIM,
        "data",
        "{'metadata':{'annotations':{'%s':'%s'}}}"
            .formatted(UnfinishedImport.ANNOTATION, last().beginning(time)));
  }

  private void addPod() {
    create(
        ApiResource.POD,
        "db",
        "{'spec':{'nodeName':'n','volumes':[{'persistentVolumeClaim':{'claimName':'data'}}]}}");
  }

  /** One that gets as far as making its pod fails there. */
  private void restart() {
    server.refuse("POST .*", 403, 1);
    new ClusterArchives(context)
        .importInto(
            DATA, InputStream.nullInputStream(), ImportOptions.defaults().withRestart(true));
  }
}

package io.davit.core.internal.clusterclaims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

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

/** A restart erases only with the user's consent, since a pod may have come and gone unseen. */
class ImportRestartTest extends ClaimsCluster {
  ImportRestartTest() throws IOException {}

  @BeforeEach
  void addClaim() {
    addBoundClaim("data", "ours");
  }

  @Test
  void aFreshMarkAloneErasesNothing() {
    markAt(Instant.now());

    assertThatThrownBy(this::restart).hasMessageContaining("is not erased");

    assertThat(server.requests("POST (pods|jobs)")).isEmpty();
  }

  @Test
  void theCommandInTheRefusalLetsItGoOn() {
    markAt(Instant.now());
    run(catchThrowable(this::restart).getMessage());

    assertThatThrownBy(this::restart).hasMessageContaining("cannot create Pod");
  }

  @Test
  void anOldConsentErasesNothing() {
    markAt(Instant.now());
    run(last().howToConsent(Instant.now().minus(Duration.ofMinutes(11))));

    assertThatThrownBy(this::restart).hasMessageContaining("is not erased");
  }

  @Test
  void aConsentDoesNotCountForTheNextImport() {
    markAt(Instant.now().minusSeconds(1));
    run(last().howToConsent(Instant.now()));
    markAt(Instant.now());

    assertThatThrownBy(this::restart).hasMessageContaining("is not erased");
  }

  @Test
  void aPodThatIsSeenAfterTheConsentVoidsIt() {
    markAt(Instant.now());
    run(last().howToConsent(Instant.now()));
    addPod();
    assertThatThrownBy(this::restart).hasMessageContaining("used by pod db");
    api.delete(ApiResource.POD, "team", "db");

    assertThatThrownBy(this::restart).hasMessageContaining("is not erased");
  }

  @Test
  void thePodOfTheKilledImportDoesNot() {
    markAt(Instant.now());
    run(last().howToConsent(Instant.now()));
    addPod();
    patch(ApiResource.POD, "db", "{'metadata':{'labels':{'davit.io/transfer':'davit-import-1'}}}");

    assertThatThrownBy(this::restart).hasMessageContaining("used by pod db");

    assertThat(last().mayErase(Instant.now())).isTrue();
  }

  /** Does what the kubectl command at the end of a text would. */
  private void run(String text) {
    String[] pair =
        text.split("kubectl annotate --overwrite pvc data -n team ", 2)[1].split("=", 2);
    patch(
        ApiResource.CLAIM,
        "data",
        "{'metadata':{'annotations':{'%s':'%s'}}}".formatted(pair[0], pair[1]));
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

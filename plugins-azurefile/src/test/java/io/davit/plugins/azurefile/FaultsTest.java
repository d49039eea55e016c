package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.read.ListAppender;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Call;
import io.davit.standin.azure.Fault;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

class FaultsTest extends AzureTestBase {
  private static final List<Fault> BAD_ANSWERS =
      List.of(
          new Fault.LoseAnswer(),
          new Fault.Endless(),
          new Fault.Garbage(200, "<html>{\"value\":"),
          new Fault.Garbage(200, "{}"),
          new Fault.Garbage(404, "<html>no such page</html>"));

  @ParameterizedTest
  @EnumSource(Way.class)
  void aBadAnswerToAChangeNeitherLeaksNorDoubles(Way way) {
    for (Fault fault : BAD_ANSWERS) {
      VolumeSpec spec = claim("a", way).build();
      azure.inject(Call.CREATE_SHARE, fault);
      Intent intent = Intent.inMemory();
      succeedsOrIsUnsure(() -> davit.provision(spec, intent));
      davit.abandon(spec, intent);
      assertThat(subscription.shares()).as("after %s", fault).isEmpty();

      azure.inject(Call.CREATE_SHARE, fault);
      azure.inject(Call.UPDATE_SHARE, fault);
      azure.inject(Call.DELETE_SHARE, fault);
      succeedsOrIsUnsure(() -> davit.provision(spec));
      Volume volume = davit.provision(spec);
      succeedsOrIsUnsure(() -> davit.expand(volume, 2 * Sizes.GIB));
      davit.expand(volume, 2 * Sizes.GIB);
      assertThat(subscription.shares().values()).extracting("quotaGib").containsExactly(2);
      succeedsOrIsUnsure(() -> davit.delete(volume));
      davit.delete(volume);
      assertThat(subscription.shares()).as("after %s", fault).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource(
      value = Call.class,
      names = {"TOKEN", "GET_ACCOUNT", "LIST_KEYS", "GET_SHARE"})
  void aBadAnswerToAReadChangesNothing(Call call) {
    provision(claim("first"));
    for (Fault fault : BAD_ANSWERS) {
      restart(builder -> {});
      azure.inject(call, fault);

      StorageException error =
          catchThrowableOfType(StorageException.class, () -> provision(claim("a")));

      assertThat(error).as("after %s", fault).hasMessageContaining("cannot ");
      assertThat(error.kind()).isIn(ErrorKind.UNAVAILABLE, ErrorKind.OUTCOME_UNKNOWN);
    }
    assertThat(subscription.shares()).hasSize(1);
    assertThat(subscription.accounts()).hasSize(1);
  }

  @Test
  void aListingThatLacksOurAccountMakesNoSecondOne() {
    Volume first = provision(claim("first"));
    restart(builder -> {});
    azure.inject(Call.LIST_ACCOUNTS, new Fault.Endless(), new Fault.Garbage(200, "{}"));

    assertFails(ErrorKind.UNAVAILABLE, () -> provision(claim("a")), "larger than");

    assertThat(account(provision(claim("a")))).isEqualTo(account(first));
    assertThat(azure.requests(Call.CREATE_ACCOUNT)).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aShareThatCannotBeSeenIsNotGone(Way way) {
    Volume volume = provision(claim("a", way));
    Fault down = new Fault.Refuse(500, "InternalError");
    azure.inject(Call.GET_SHARE, down, down, down, new Fault.Refuse(404, ""), down);

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.delete(volume), "500 InternalError");
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.delete(volume), "404");

    assertThat(davit.exists(volume)).isTrue();
  }

  @Test
  void aHungRequestEndsAtTheDeadlineAndDelaysNoOtherVolume() throws Exception {
    Volume stuck = provision(claim("a"));
    azure.inject(Call.DELETE_SHARE, new Fault.Hang());
    FutureTask<StorageException> deleting =
        new FutureTask<>(
            () ->
                assertFails(
                    ErrorKind.OUTCOME_UNKNOWN,
                    () -> davit.withTimeout(Duration.ofSeconds(2)).delete(stuck)));
    new Thread(deleting).start();
    await().until(() -> !azure.requests(Call.DELETE_SHARE).isEmpty());

    davit.delete(provision(claim("b")));

    deleting.get();
    davit.delete(stuck);
    assertThat(subscription.shares()).isEmpty();
  }

  @Test
  void aListingCannotLeadTheTokenElsewhereOrInACircle() {
    String path =
        "/subscriptions/%s/resourceGroups/cluster/providers/Microsoft.Storage/storageAccounts"
            .formatted(AzureStandIn.SUBSCRIPTION);
    Function<Object, Fault> linkTo =
        server -> new Fault.Garbage(200, "{\"value\":[],\"nextLink\":\"" + server + path + "\"}");

    azure.inject(
        Call.LIST_ACCOUNTS, linkTo.apply(azure.address().toString().replace("https", "http")));
    assertFails(ErrorKind.FAILED, () -> provision(claim("a")), "another server");

    azure.inject(Call.LIST_ACCOUNTS, linkTo.apply(azure.address()), linkTo.apply(azure.address()));
    assertFails(ErrorKind.UNAVAILABLE, () -> provision(claim("a")), "does not end");
  }

  @Test
  void noSecretReachesALogAnErrorOrAVolumeAtAnyLogLevel() {
    var root = (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    Level before = root.getLevel();
    StringWriter seen = new StringWriter();
    azure.access(Way.ACCOUNT_KEY);
    String key = subscription.key(AzureStandIn.KEY_ACCOUNT);
    log.start();
    root.addAppender(log);
    root.setLevel(Level.TRACE);
    try {
      azure.inject(Call.TOKEN, new Fault.Garbage(200, "{\"access_token\":\"token-cut-off"));
      azure.inject(
          Call.LIST_KEYS,
          new Fault.Garbage(200, "{\"keys\":[{\"value\":\"" + key + "\" ]"),
          new Fault.Garbage(200, "{\"keys\":\"" + key + "\"}"));
      azure.inject(Call.CREATE_SHARE, new Fault.Refuse(403, "AuthenticationFailed"));
      for (Way way : Way.values()) {
        for (int attempt = 0; attempt < 5; attempt++) {
          useAndRecord(claim("a", way).parameter("storageAccount", AzureStandIn.KEY_ACCOUNT), seen);
        }
      }
    } finally {
      root.setLevel(before);
      root.detachAppender(log);
    }
    for (ILoggingEvent event : log.list) {
      seen.append(event.getFormattedMessage())
          .append(ThrowableProxyUtil.asString(event.getThrowableProxy()));
    }

    assertThat(log.list).anyMatch(event -> event.getLoggerName().startsWith("com.azure"));
    assertThat(seen.toString())
        .contains("cannot read the keys", "username=handmade")
        .doesNotContain(key.substring(0, 20), AzureStandIn.CLIENT_SECRET, "token-");
  }

  private void useAndRecord(VolumeSpec.Builder spec, StringWriter seen) {
    try {
      Volume volume = provision(spec);
      davit.mount(volume, folder.resolve("target"));
      davit.unmount(folder.resolve("target"));
      davit.delete(volume);
      seen.append(volume.attributes().toString()).append(volume.annotations().toString());
      node.mountLog().forEach(call -> seen.append(call.source()).append(call.options().toString()));
    } catch (StorageException e) {
      e.printStackTrace(new PrintWriter(seen, true));
      seen.append(e.detail().orElse(""));
    }
  }

  /** The work was done, so the one thing that the call may not say is that it failed. */
  private static void succeedsOrIsUnsure(Runnable call) {
    try {
      call.run();
    } catch (StorageException e) {
      assertThat(e.kind()).as(e.getMessage()).isEqualTo(ErrorKind.OUTCOME_UNKNOWN);
    }
  }
}

package io.davit.plugins.azurefile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Http;
import io.davit.api.host.HttpResponse;
import io.davit.core.GuiceModules;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.plugins.azurefile.copy.Pace;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Call;
import io.davit.standin.azure.Fault;
import io.davit.standin.azure.Item;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Restores and clones. */
class CopiesTest extends AzureTestBase {
  /** Escaped, this makes a source's URL longer than Azure takes. */
  private static final String LONG = "語".repeat(240);

  private final Intent intent = Intent.inMemory();
  private int written;

  @BeforeEach
  void liftLimits() {
    azure.liftRateLimits();
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aRestoreKeepsEveryNameAndProperty(Way way) {
    Volume source = provision(claim("a", way));
    put(source, "", "dots./", "dots./end..", "dots./end", "empty/", " spaced ", "ünï \uffff");
    put(source, "a+b%20#&=;,'[]{}^`~/", "a+b%20#&=;,'[]{}^`~/%2F", LONG + "/", LONG + "/far");
    Map<String, Item> then = items(source);
    Snapshot snapshot = davit.snapshots().take(source, "first");
    put(source, "later", "dots./end");

    assertThat(items(provision(claim("b", way).fromSnapshot(snapshot)))).isEqualTo(then);
    assertThat(azure.requests(Call.CREATE_FILE)).as("files that passed through Davit").hasSize(1);
  }

  @Test
  void aCloneForAnotherNamespaceLandsInThatNamespacesAccount() {
    Volume source = provision(claim("a"));
    put(source, "", "dir./", "dir./a b+c.", "file", LONG + "/", LONG + "/far");

    Volume clone = provision(elsewhere("b").fromVolume(source));

    assertThat(account(clone)).isNotEqualTo(account(source));
    assertThat(mountKey(clone)).isEqualTo(subscription.key(account(clone)));
    assertThat(items(clone)).isEqualTo(items(source));
    assertThat(subscription.snapshots()).isEmpty();
  }

  @Test
  void aSasOpensOneFileAndReachesNoErrorOrRecord() {
    List<String> urls = new CopyOnWriteArrayList<>();
    restart(
        builder ->
            builder.decorate(
                Http.class,
                http ->
                    request -> {
                      String url = request.headers().get("x-ms-copy-source");
                      if (url == null || !urls.add(url) || urls.size() > 1) {
                        return http.send(request);
                      }
                      return HttpResponse.of(400, Map.of(), ("bad: " + url).getBytes(UTF_8));
                    }));
    Volume source = provision(claim("a"));
    put(source, "file");
    VolumeSpec spec = elsewhere("b").fromVolume(source).build();
    azure.habits().copyEndings.addAll(Collections.nCopies(5, "failed"));

    StorageException quoted = assertFails(ErrorKind.OUTCOME_UNKNOWN, () -> finish(spec));
    StorageException failed = assertFails(ErrorKind.FAILED, () -> finish(spec), "5 times", "/file");

    for (String url : urls) {
      assertThat(url).contains("sr=f&sp=r&");
      for (StorageException error : List.of(quoted, failed)) {
        assertThat(error + error.detail().orElseThrow() + intent.choices())
            .contains("sig=[hidden]")
            .doesNotContain(url.substring(url.indexOf("sig=") + 4));
      }
    }
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void eachProcessGoesOnWhereTheLastStoppedAndAllCopyOneMoment(Way way) {
    Volume source = provision(claim("a", way));
    put(source, "", "a/", "a/1", "a/b/", "a/b/2", "a/b/3", "a/c", "a/d", "a/e", "f", "g/", "h");
    Map<String, Item> then = items(source);
    VolumeSpec spec = claim("b", way).fromVolume(source).build();
    azure.habits().pollsPerCopy = 2;
    List<CopyInProgressException> reports = new ArrayList<>();

    while (true) {
      restartWithShortSlices();
      // Azure need not cut its pages in the same places twice.
      subscription.pageSize(4 - reports.size() % 3);
      Throwable thrown = catchThrowable(() -> davit.provision(spec, intent));
      if (thrown == null) {
        break;
      }
      assertThat(thrown).isInstanceOf(CopyInProgressException.class);
      assertThat(reports).hasSizeLessThan(30);
      reports.add((CopyInProgressException) thrown);
      put(source, "h", "new" + reports.size());
    }

    assertThat(items(davit.provision(spec, intent))).isEqualTo(then);
    assertThat(azure.requests(Call.COPY_FILE)).hasSize(8);
    assertThat(azure.requests(Call.CREATE_DIRECTORY)).hasSize(3);
    assertThat(azure.requests(Call.CREATE_SNAPSHOT)).hasSize(1);
    assertThat(subscription.snapshots()).isEmpty();
    long total = then.values().stream().mapToLong(item -> item.content().length()).sum();
    assertThat(reports.stream().map(CopyInProgressException::doneBytes).toList())
        .isSorted()
        .anyMatch(done -> done > 0 && done < total);
    assertThat(reports.get(0).totalBytes()).isEmpty();
    assertThat(reports.get(reports.size() - 1).totalBytes()).hasValue(total);
  }

  @Test
  void moreFilesThanCanBeOpenAtOnceArriveThoughSomeCopiesBreak() {
    Volume source = provision(claim("a", Way.ACCOUNT_KEY));
    subscription.pageSize(50);
    for (int i = 0; i < 140; i++) {
      put(source, "file" + i);
    }
    azure.habits().pollsPerCopy = 1;
    azure.habits().copyEndings.addAll(List.of("failed", "aborted"));

    Volume clone = finish(claim("b", Way.ACCOUNT_KEY).fromVolume(source).build());

    assertThat(items(clone)).isEqualTo(items(source));
    assertThat(azure.requests(Call.COPY_FILE)).hasSize(142);
  }

  @Test
  void aLargeFileWithALongPathIsRelayedOverSeveralCalls() {
    Volume source = provision(claim("a", Way.ACCOUNT_KEY));
    String content = "\0".repeat(4 << 20) + "\u00ff\u0001".repeat(2 << 20) + "end";
    subscription.putItem(account(source), shareName(source), LONG, Item.newFile(content));
    restartWithShortSlices();

    Volume clone = finish(claim("b", Way.ACCOUNT_KEY).fromVolume(source).build());

    assertThat(items(clone).equals(items(source))).isTrue();
    assertThat(azure.requests(Call.READ_RANGE)).hasSize(3);
    assertThat(azure.requests(Call.WRITE_RANGE)).as("ranges that are not all zero").hasSize(2);
  }

  @ParameterizedTest
  @EnumSource(
      value = Call.class,
      names = {
        "CREATE_SNAPSHOT", "CREATE_SHARE", "LIST_DIRECTORY", "CREATE_DIRECTORY", "COPY_FILE",
        "GET_FILE", "WRITE_RANGE", "UPDATE_FILE", "UPDATE_DIRECTORY", "UPDATE_SHARE",
        "DELETE_SNAPSHOT"
      })
  void aLostAnswerAtAnyStepEndsInTheSameClone(Call call) {
    Volume source = provision(claim("a", Way.ACCOUNT_KEY));
    put(source, "", "dir/", "dir/file", LONG);
    VolumeSpec spec = claim("b", Way.ACCOUNT_KEY).fromVolume(source).build();
    azure.habits().pollsPerCopy = 1;
    azure.inject(call, new Fault.LoseAnswer());

    assertThat(catchThrowableOfType(StorageException.class, () -> finish(spec)).kind())
        .isIn(ErrorKind.OUTCOME_UNKNOWN, ErrorKind.UNAVAILABLE);

    assertThat(items(finish(spec))).isEqualTo(items(source));
    assertThat(subscription.snapshots()).isEmpty();
  }

  @Test
  void aListingThatCannotBeReadIsNotAnEmptyDirectory() {
    Volume source = provision(claim("a"));
    put(source, "file");
    VolumeSpec spec = claim("b").fromVolume(source).build();

    for (String body : List.of("", "<html/>", "<EnumerationResults><Entries/>")) {
      azure.inject(Call.LIST_DIRECTORY, new Fault.Garbage(200, body));
      assertFails(ErrorKind.UNAVAILABLE, () -> finish(spec), "cannot list /");
    }

    assertThat(items(finish(spec))).isEqualTo(items(source));
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aHalfMadeClonePassesForNothingAndItsAbandonLeavesNothing(Way way) {
    Volume source = provision(claim("a", way));
    VolumeSpec spec = begin(claim("b", way).claimUid("1").fromVolume(source), source);
    VolumeSpec plain = claim("b", way).claimUid("1").build();

    ListedVolume half =
        davit.list(plain).stream().filter(it -> it.damage().isPresent()).findAny().orElseThrow();
    Volume forged =
        source.toBuilder()
            .handle(half.handle())
            .attribute("shareName", half.name().replaceFirst(".*/", ""))
            .build();
    assertThat(davit.exists(forged)).isFalse();
    assertFails(
        ErrorKind.ALREADY_EXISTS, () -> davit.provision(plain, Intent.inMemory()), "not ended");
    ListedVolume temporary = davit.snapshots().listOnBackEnd(plain).get(0);
    assertThat(temporary.damage().orElseThrow()).contains("temporary");
    assertThat(davit.snapshots().findOnBackEnd(plain, temporary.handle())).isEmpty();
    assertFails(ErrorKind.IN_USE, () -> davit.delete(source), "clone");

    davit.abandon(spec, intent);

    assertThat(subscription.shares().values()).containsExactly(share(source));
    assertThat(subscription.snapshots()).isEmpty();
  }

  @Test
  void aShareThatIsLostHalfWayIsFilledFromTheStart() {
    Volume source = provision(claim("a"));
    VolumeSpec spec = begin(claim("b").fromVolume(source), source);
    subscription.removeShare(account(source), shareName(source).replaceFirst("a$", "b"));

    assertThat(items(finish(spec))).isEqualTo(items(source));
  }

  @Test
  void aCloneWhoseSnapshotIsLostHalfWayTakesNoOther() {
    Volume source = provision(claim("a"));
    VolumeSpec spec = begin(claim("b").fromVolume(source), source);
    String time = subscription.snapshots().values().iterator().next().time();
    subscription.removeSnapshot(account(source), shareName(source), time);

    assertFails(ErrorKind.NOT_FOUND, () -> finish(spec), time);

    assertThat(subscription.snapshots()).isEmpty();
  }

  @Test
  void aCloneSpendsOneOfResourceManagersListings() {
    Volume source = provision(claim("a"));
    int before = azure.requests(Call.LIST_SHARES).size();

    provision(claim("b").fromVolume(source));

    assertThat(azure.requests(Call.LIST_SHARES)).hasSize(before + 1);
  }

  @Test
  void aCloneWhoseShareCannotBeMadeYetKeepsToOneSnapshot() {
    Volume source = provision(claim("a"));
    put(source, "file");
    VolumeSpec spec = claim("b").fromVolume(source).build();
    for (int tries = 0; tries < 3; tries++) {
      azure.inject(Call.CREATE_SHARE, new Fault.Refuse(403, "AuthorizationFailed"));
      assertFails(ErrorKind.DENIED, () -> davit.provision(spec, intent));
    }

    assertThat(subscription.snapshots()).hasSize(1);
    assertThat(items(finish(spec))).isEqualTo(items(source));
    assertThat(subscription.snapshots()).isEmpty();
  }

  @Test
  void aLockOnTheAccountLeavesTheTemporarySnapshotAndNotTheCloneUndone() {
    Volume source = provision(claim("a"));
    azure.inject(Call.DELETE_SNAPSHOT, new Fault.Refuse(409, "ScopeLocked"));

    assertThat(davit.exists(provision(claim("b").fromVolume(source)))).isTrue();

    assertThat(notices).singleElement().asString().contains("temporary snapshot stays", "lock");
    assertThat(davit.snapshots().listOnBackEnd(claim("any").build())).hasSize(1);
  }

  @Test
  void aCloneIsNotCopiedFromTheSnapshotThatAnEarlierOneOfItsNameLeft() {
    Volume source = provision(claim("a"));
    VolumeSpec spec = claim("b").claimUid("1").fromVolume(source).build();
    azure.inject(Call.DELETE_SNAPSHOT, new Fault.Refuse(409, "ScopeLocked"));
    Volume earlier = davit.provision(spec, Intent.inMemory());
    subscription.removeShare(account(earlier), shareName(earlier));
    assertThat(subscription.snapshots()).hasSize(1);
    put(source, "later");

    assertThat(items(finish(spec))).isEqualTo(items(source));
    assertThat(subscription.snapshots()).isEmpty();
  }

  @Test
  void aWholeRestoreIsFoundAfterItsSnapshotHasGoneButNotAsACopyOfAnother() {
    Volume source = provision(claim("a"));
    Snapshot first = davit.snapshots().take(source, "first");
    Snapshot second = davit.snapshots().take(source, "second");
    VolumeSpec spec = claim("b").fromSnapshot(first).build();
    Volume restored = finish(spec);
    davit.snapshots().delete(first);

    assertThat(finish(spec)).isEqualTo(restored);
    assertFails(
        ErrorKind.ALREADY_EXISTS,
        () -> finish(claim("b").fromSnapshot(second).build()),
        "not this copy");
  }

  @Test
  void aVolumeThatIsAFolderGivesOnlyThatFolderAndACopyGetsNone() {
    azure.access(Way.ACCOUNT_KEY);
    subscription.addShare(AzureStandIn.KEY_ACCOUNT, "common", 1);
    Volume whole = provision(common("all"));
    put(whole, "ours é/", "ours é/file", "theirs/", "theirs/secret");
    Volume source = provision(common("a").parameter("folderName", "ours é"));
    String handle = davit.snapshots().take(source, "first").handle();
    Snapshot snapshot = davit.snapshots().findOnBackEnd(common("x").build(), handle).orElseThrow();

    assertThat(items(provision(claim("b", Way.ACCOUNT_KEY).fromSnapshot(snapshot))))
        .isEqualTo(Map.of("", items(whole).get("ours é"), "file", items(whole).get("ours é/file")));
    assertFails(
        ErrorKind.UNSUPPORTED,
        () -> provision(common("c").parameter("folderName", "theirs").fromSnapshot(snapshot)),
        "folderName");
    assertFails(
        ErrorKind.ALREADY_EXISTS, () -> provision(common("d").fromVolume(source)), "shareName");
    assertThat(subscription.snapshots()).hasSize(1);
    assertThat(subscription.shares()).hasSize(2);
  }

  @Test
  void aDataEndpointThatIsClosedOrUnreachableIsNamedAndTheCopyWaits() {
    store.putSecret(
        ObjectRef.of("kube-system", "azure-cloud-provider"),
        azure.access(Way.RESOURCE_MANAGER).secretData());
    Volume source = provision(bareClaim("a"));
    put(source, "file");
    VolumeSpec spec = bareClaim("b").fromVolume(source).build();
    String endpoint = "data endpoint https://" + account(source) + ".file.stand-in.invalid";

    azure.habits().firewall = true;
    assertFails(ErrorKind.DENIED, () -> finish(spec), endpoint, "firewall");
    azure.habits().firewall = false;
    azure.inject(Call.LIST_DIRECTORY, new Fault.LoseAnswer());
    assertFails(ErrorKind.UNAVAILABLE, () -> finish(spec), endpoint);

    assertThat(items(finish(spec))).isEqualTo(items(source));
  }

  private VolumeSpec.Builder elsewhere(String name) {
    return claim(name).claim(ObjectRef.of("other", name));
  }

  private VolumeSpec.Builder common(String name) {
    return claim(name, Way.ACCOUNT_KEY).parameter("shareName", "common");
  }

  /** Copies a part of a few files. */
  private VolumeSpec begin(VolumeSpec.Builder builder, Volume source) {
    put(source, "1", "2", "3");
    restartWithShortSlices();
    VolumeSpec spec = builder.build();
    assertFails(ErrorKind.BUSY, () -> davit.provision(spec, intent), "still copying");
    return spec;
  }

  private Volume finish(VolumeSpec spec) {
    for (int tries = 0; ; tries++) {
      try {
        return davit.provision(spec, intent);
      } catch (CopyInProgressException progress) {
        assertThat(tries).as(progress.getMessage()).isLessThan(30);
      }
    }
  }

  private void restartWithShortSlices() {
    restart(
        builder ->
            GuiceModules.install(
                builder, binder -> binder.bind(Pace.class).toInstance(new Pace(Duration.ZERO))));
  }

  /** Writes files and, with a slash at the end, directories. No two have the same properties. */
  private void put(Volume volume, String... paths) {
    for (String path : paths) {
      boolean directory = path.isEmpty() || path.endsWith("/");
      Instant time = Instant.parse("2001-02-03T04:05:06.1234567Z").plusSeconds(10L * ++written);
      Item item =
          directory
              ? Item.newDirectory()
              : Item.newFile("").withContent("\u00e9\0 file " + written, "text/x-" + written);
      subscription.putItem(
          account(volume),
          shareName(volume),
          path.replaceFirst("/$", ""),
          item.with(
                  directory ? "Directory|Hidden" : "ReadOnly|System",
                  new Item.Times(time, time.plusSeconds(1), time.plusSeconds(2)),
                  "O:S-1-5-21-" + written + "G:SYD:(A;;FR;;;BU)")
              .withMetadata(Map.of("number", "n" + written)));
    }
  }
}

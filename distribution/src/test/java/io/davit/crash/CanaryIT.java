package io.davit.crash;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.Appender;
import ch.qos.logback.core.AppenderBase;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.core.DavitBuilder;
import io.davit.core.DavitListener;
import io.davit.core.OperationEvent;
import io.davit.core.micrometer.DavitMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.slf4j.LoggerFactory;

/**
 * Looks for each back end's secrets in all that a runtime shows or stores, with every logger at
 * debug level. Each request and command in turn is refused in words that quote it, and each reply
 * is cut short, so that errors have the secrets to hand.
 */
class CanaryIT {
  private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
  private final Logger davit = (Logger) LoggerFactory.getLogger("io.davit");
  private final Level rootLevel = root.getLevel();
  private final Level davitLevel = davit.getLevel();
  private final List<Appender<ILoggingEvent>> usualAppenders = new ArrayList<>();

  private final PrometheusMeterRegistry meters =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final Set<String> secrets = ConcurrentHashMap.newKeySet();
  private final Map<Place, Set<String>> shown = new ConcurrentHashMap<>();

  private enum Place {
    LOG,
    EVENT,
    METRIC,
    NOTICE_OR_ERROR,
    CATALOG_OBJECT,
    NODE_RECORD_OR_OTHER_FILE,
    MOUNT_OPTION
  }

  @BeforeEach
  void listen() {
    root.iteratorForAppenders().forEachRemaining(usualAppenders::add);
    usualAppenders.forEach(root::detachAppender);
    AppenderBase<ILoggingEvent> log =
        new AppenderBase<>() {
          @Override
          protected void append(ILoggingEvent event) {
            show(Place.LOG, event + ThrowableProxyUtil.asString(event.getThrowableProxy()));
          }
        };
    log.start();
    root.addAppender(log);
    root.setLevel(Level.DEBUG);
    davit.setLevel(Level.DEBUG);
  }

  @AfterEach
  void stopListening() {
    root.detachAndStopAllAppenders();
    usualAppenders.forEach(root::addAppender);
    root.setLevel(rootLevel);
    davit.setLevel(davitLevel);
  }

  static Stream<Setup> withSecrets() {
    // A raw volume's secrets take the same ways as a file system's.
    return Setup.chosen()
        .filter(
            setup ->
                !setup.name().startsWith("local") && setup.volumeMode() == VolumeMode.FILESYSTEM);
  }

  @ParameterizedTest
  @MethodSource("withSecrets")
  void noSecretShowsAnywhere(Setup setup, @TempDir(factory = InMemory.class) Path folder) {
    for (Step step : setup.steps()) {
      new Sweep(folder, setup, step, new Onlooker(), Sample.CANARY)
          .faultsThenRetryInPlace(EnumSet.of(Fault.ECHO, Fault.CUT_SHORT))
          .requireClean();
    }
    show(Place.METRIC, meters.scrape());

    assertThat(secrets).isNotEmpty();
    assertThat(shown).containsOnlyKeys(Place.values());
    assertThat(sightings()).isEmpty();

    davit.debug("planted", new IOException(secrets.iterator().next()));
    assertThat(sightings()).as("a planted one is seen").hasSize(1);
  }

  private List<String> sightings() {
    List<String> forms = secrets.stream().flatMap(CanaryIT::forms).distinct().toList();
    List<String> found = new ArrayList<>();
    shown.forEach(
        (place, texts) ->
            texts.stream()
                .filter(text -> forms.stream().anyMatch(text::contains))
                .findAny()
                .ifPresent(text -> found.add(place + ": " + text)));
    return found;
  }

  private static Stream<String> forms(String secret) {
    return Stream.of(
        secret,
        URLEncoder.encode(secret, UTF_8),
        Base64.getEncoder().withoutPadding().encodeToString(secret.getBytes(UTF_8)));
  }

  private void show(Place place, String text) {
    shown.computeIfAbsent(place, unused -> ConcurrentHashMap.newKeySet()).add(text);
  }

  private final class Onlooker implements Site.Witness {
    @Override
    public DavitBuilder equip(DavitBuilder builder) {
      return builder
          .listener(new DavitMetrics(meters))
          .listener(
              new DavitListener() {
                @Override
                public void operationEnded(OperationEvent event) {
                  show(
                      Place.EVENT,
                      event + event.error().flatMap(StorageException::detail).orElse(""));
                }
              });
    }

    @Override
    public void look(Site site) {
      secrets.addAll(site.backEnd.secrets());
      site.told.forEach(text -> show(Place.NOTICE_OR_ERROR, text));
      site.catalogRows().forEach(row -> show(Place.CATALOG_OBJECT, row));
      DiskImage.fingerprint(site.folder)
          .values()
          .forEach(text -> show(Place.NODE_RECORD_OR_OTHER_FILE, text));
      site.backEnd
          .node()
          .mounts()
          .table()
          .forEach(mount -> show(Place.MOUNT_OPTION, mount.source() + mount.options()));
    }
  }
}

package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.read.ListAppender;
import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.CommandResult;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

class BadInputTest extends SimulatedCase {
  private static final List<String> HOSTILE =
      List.of(
          "-x",
          "../..",
          "a b",
          "a\nb",
          "$(id)",
          "`id`",
          "a;b",
          "a'b",
          "a\"b",
          "a/../b",
          "*",
          "a".repeat(300),
          "\0");

  @Test
  void malformedAttributesAreRefusedByNameBeforeAnyCommand() {
    Volumes davit = start();
    Volume good = existing(davit, 0, Map.of());
    Map<String, List<String>> near =
        Map.of(
            "iqn",
                List.of("iqn.26-01.a:b", "iqn.2026-01.a:b,c", ARRAY + "/..", "eui.12", "naa.xyz"),
            "targetPortal",
                List.of(
                    "fd00::1",
                    "[fd00::1",
                    "[1:2]",
                    "h:0",
                    "h:65536",
                    "h:3260,1",
                    "1.2.3",
                    "256.0.0.1",
                    "010.0.0.1"),
            "portals", List.of("h,-x"),
            "lun", List.of("-1", "16384", "1.5", "-", "0 0"),
            "iscsiInterface", List.of(".."),
            "initiatorName", List.of("guest"),
            "chapAuthSession", List.of("yes"),
            "wwid", List.of("naa.12"));

    near.forEach(
        (name, values) ->
            Stream.concat(values.stream(), HOSTILE.stream())
                .forEach(
                    value ->
                        assertRefused(
                            ErrorKind.INVALID,
                            name,
                            () ->
                                davit.mount(
                                    good.toBuilder().attribute(name, value).build(), at("a")))));
    assertRefused(ErrorKind.INVALID, "iqn", () -> existing(davit, 0, Map.of("iqn", "disk")));
    assertThat(node.fake().commandLog()).isEmpty();
  }

  @Test
  void malformedParametersAreRefusedByNameBeforeAnyCommand() {
    Volumes davit = start();
    for (String name :
        List.of(
            "target",
            "pool",
            "portals",
            "lioListen",
            "iqnPrefix",
            "sshHost",
            "sshUser",
            "sshHostKey")) {
      for (String value : HOSTILE) {
        assertRefused(
            ErrorKind.INVALID,
            name,
            () -> davit.provision(spec("a", "lio").parameter(name, value).build()));
      }
    }
    for (String pool :
        List.of("/", "/a/../etc", "/a b", "/a,fd_dev_size=1", "/a\n", "/a/$(id)", "/a%n")) {
      assertRefused(
          ErrorKind.INVALID,
          "pool",
          () -> davit.provision(spec("a", "lio").parameter("pool", pool).build()));
    }
    assertRefused(
        ErrorKind.INVALID,
        "needs sshHostKey",
        () -> davit.validate(spec("a", "lio").parameter("sshHost", "san").build()));
    assertRefused(
        ErrorKind.INVALID,
        "need sshHost",
        () -> davit.validate(spec("a", "lio").parameter("sshUser", "root").build()));
    assertRefused(
        ErrorKind.INVALID,
        "both",
        () -> davit.validate(spec("a", "lio").parameter("chapSecretName", "chap").build()));
    assertThat(node.fake().commandLog()).isEmpty();
  }

  @Test
  void aHandleCannotLeadOutOfThePool() {
    Volumes davit = start();
    Volume volume = davit.provision(spec("data", "lio").build());

    assertRefused(
        ErrorKind.INVALID,
        "is not the handle",
        () -> davit.delete(volume.toBuilder().handle(volume.handle() + "/../../x").build()));
  }

  @Test
  void credentialsThatATargetWouldMisreadAreRefusedUnquoted() {
    Volumes davit = start();
    List<String> passwords =
        Stream.concat(
                HOSTILE.stream().filter(text -> !text.contains("..")),
                Stream.of("NULL-and-more", "a#b", "a,b", PASSWORD + "\n", ""))
            .toList();
    for (int n = 0; n < passwords.size(); n++) {
      secrets.put("bad" + n, chap("node", passwords.get(n)));
      VolumeSpec spec = specWithChap("a" + n, "tgt").parameter("chapSecretName", "bad" + n).build();
      assertThatThrownBy(() -> davit.provision(spec))
          .hasMessageContaining("node.session.auth.password")
          .hasMessageNotContaining(PASSWORD);
    }
    assertThat(node.fake().commandLog()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void aCommandThatEchoesThePasswordLeaksItNowhere(String target) throws IOException {
    Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    Level level = root.getLevel();
    log.start();
    root.addAppender(log);
    root.setLevel(Level.DEBUG);
    StringWriter seen = new StringWriter();
    try {
      failAtEachCommandThatKnowsThePassword(target, new PrintWriter(seen, true));
    } finally {
      root.detachAppender(log);
      root.setLevel(level);
    }
    log.list.forEach(
        event ->
            seen.append(event.getFormattedMessage())
                .append(ThrowableProxyUtil.asString(event.getThrowableProxy())));
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        seen.append(Files.readString(file));
      }
    }

    assertThat(seen.toString() + notices).contains(Secret.MASK).doesNotContain(PASSWORD);
  }

  private void failAtEachCommandThatKnowsThePassword(String target, PrintWriter seen) {
    Set<String> failedOnce = new HashSet<>();
    Volumes davit =
        runtime(
                node,
                "home",
                intercept(
                    (command, real) -> {
                      String all = String.join(" ", command.arguments()) + command.input();
                      boolean knows = all.contains(PASSWORD) || all.contains("--login");
                      return knows && failedOnce.add(all.replaceAll("[0-9a-f]{16,}", ""))
                          ? CommandResult.of(
                              command, 1, "bad value " + PASSWORD, "bad value " + PASSWORD)
                          : real.run(command);
                    }))
            .withNotices(notices::add);
    // With an intent of its own, a failed try is kept, and the next reaches the following command.
    Intent intent = Intent.inMemory();
    for (int tries = 0; tries < 50; tries++) {
      try {
        Volume volume = davit.provision(specWithChap("data", target).build(), intent);
        davit.mount(volume, at("data"));
        seen.println(volume.attributes() + " " + volume.annotations());
        return;
      } catch (StorageException e) {
        e.printStackTrace(seen);
        seen.println(e.detail());
      }
    }
    throw new AssertionError("it never got through");
  }
}

package io.davit.plugins.iscsi.node;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.lun.Portal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Gets a session with a LUN's target on as many of its portals as will answer. */
final class Login {
  /** The time that all portals together may take to stay silent. */
  private static final Duration SILENCE_LIMIT = Duration.ofSeconds(20);

  private static final Duration HANG_LIMIT = Duration.ofSeconds(25);

  /** Long enough to hear of a refusal, where a success would never be told. */
  private static final Duration REFUSAL_LIMIT = Duration.ofSeconds(3);

  private final Tools tools;
  private final Lun lun;
  private final Request request;
  private final String iface;
  private final NodeRecords records;
  private final Chap discoveryChap;
  private final Chap sessionChap;
  private final Duration answerLimit;

  Login(Tools tools, Lun lun, Request request) {
    this.tools = tools;
    this.lun = lun;
    this.request = request;
    iface = Interfaces.nameFor(lun);
    records = tools.records(lun.target(), iface);
    discoveryChap = chap(lun.discoveryChap(), Chap.DISCOVERY);
    sessionChap = chap(lun.sessionChap(), Chap.SESSION);
    long share = SILENCE_LIMIT.toSeconds() / lun.portals().size();
    answerLimit = Duration.ofSeconds(Math.max(2, Math.min(10, share)));
  }

  /** Fails only if no portal works, and otherwise returns why each other one does not. */
  List<String> run() {
    tools.interfaces().prepare(lun);
    SessionReport before = tools.kernel().read(lun.target());
    List<StorageException> failures = new ArrayList<>();
    for (Portal portal : lun.portals()) {
      try {
        if (!hasSession(portal, before)) {
          logIn(portal);
        }
      } catch (StorageException e) {
        // Stop at once: a step that was cut short may have left a half-made record.
        if (e.kind() == ErrorKind.OUTCOME_UNKNOWN || Thread.currentThread().isInterrupted()) {
          throw e;
        }
        failures.add(e);
      }
    }
    lun.portals().forEach(records::restoreBootSettings);
    List<String> reasons = failures.stream().map(StorageException::getMessage).distinct().toList();
    if (failures.size() == lun.portals().size()) {
      // Report the kind of a portal's refusal in preference to another portal's UNAVAILABLE.
      StorageException telling =
          Collections.min(failures, Comparator.comparing(e -> e.kind() == ErrorKind.UNAVAILABLE));
      StorageException all = new StorageException(telling.kind(), String.join("; ", reasons));
      throw telling.detail().map(all::withDetail).orElse(all);
    }
    return reasons;
  }

  /**
   * Returns whether the portal has a session. A broken one of ours that nothing uses is ended
   * first, so that a fresh login reports the cause.
   */
  private boolean hasSession(Portal portal, SessionReport snapshot) {
    List<Session> sessions = sessionsAt(portal, snapshot);
    if (sessions.isEmpty() || sessions.stream().anyMatch(Session::loggedIn)) {
      return !sessions.isEmpty();
    }
    List<Session.Unit> units =
        sessions.stream().flatMap(session -> session.units().stream()).toList();
    if (units.stream().anyMatch(unit -> unit.lun() != lun.number() && unit.disk().isPresent())
        || tools.kernel().userOf(units, snapshot).isPresent()
        || !records.isOurs(portal)) {
      throw ErrorKind.UNAVAILABLE.error(
          "the session with %s at %s is down, and is still in use", lun.target(), portal);
    }
    records.logOut(portal);
    return false;
  }

  private void logIn(Portal portal) {
    CommandResult listing =
        within(portal, () -> tools.discovery().ask(portal, iface, discoveryChap, answerLimit));
    if (Iscsiadm.UNREACHABLE.contains(listing.exitCode())) {
      throw silent(portal).withDetail(listing.summary());
    }
    if (listing.exitCode() == Iscsiadm.REFUSED && lun.discoveryChap()) {
      throw ErrorKind.DENIED
          .error("portal %s refused the discovery CHAP user name or password", portal)
          .withDetail(listing.summary());
    }
    // Some targets do not show in discovery, so a failed discovery still leads to a login.
    Optional<String> groupTag = Discovery.groupTag(listing.stdout(), lun.target(), portal);
    boolean hostsChap = records.prepare(portal, groupTag.orElse("1"), sessionChap, answerLimit);
    if (hostsChap) {
      request.notice(
          "the host's record of %s at %s starts at boot and has CHAP settings of its own, which apply instead of the Secret's"
              .formatted(lun.target(), portal));
    }
    Optional<CommandResult> refused =
        askForSession(portal)
            .filter(result -> !result.succeeded() && result.exitCode() != Iscsiadm.SESSION_EXISTS);
    if (refused.isPresent()) {
      throw refusal(portal, refused.get(), groupTag.isPresent())
          .withDetail(refused.get().summary());
    }
  }

  /** Returns iscsiadm's answer, or empty if it gave none and the session came up all the same. */
  private Optional<CommandResult> askForSession(Portal portal) {
    Duration limit = tools.iscsiadm().staysSilentAfterLogin() ? REFUSAL_LIMIT : HANG_LIMIT;
    Command login =
        Iscsiadm.node(lun.target(), portal, iface).withArguments("--login").withTimeout(limit);
    try {
      return Optional.of(within(portal, () -> tools.iscsiadm().run(sessionChap.hiddenIn(login))));
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.UNAVAILABLE && comesUp(portal, HANG_LIMIT.minus(limit))) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** iscsid goes on with a login after iscsiadm has gone, and drops the session if that fails. */
  private boolean comesUp(Portal portal, Duration wait) {
    Backoff backoff = Kernel.backoff(request);
    List<Session> sessions;
    do {
      sessions = sessionsAt(portal, tools.kernel().read(lun.target()));
      if (sessions.stream().anyMatch(Session::loggedIn)) {
        return true;
      }
    } while (!sessions.isEmpty() && backoff.pauseWithin(wait));
    return false;
  }

  private List<Session> sessionsAt(Portal portal, SessionReport snapshot) {
    return snapshot.on(iface).stream()
        .filter(session -> session.portal().isSameAs(portal))
        .toList();
  }

  private StorageException refusal(Portal portal, CommandResult result, boolean listed) {
    int code = result.exitCode();
    if (code == Iscsiadm.REFUSED) {
      return ErrorKind.DENIED.error(
          "%s at %s refused the login: %s, or this initiator is not allowed",
          lun.target(),
          portal,
          lun.sessionChap()
              ? "the CHAP user name or password is wrong"
              : "it wants CHAP, which " + Lun.CHAP_SESSION + " turns on");
    }
    // LIO answers a login to an unknown target as if it were briefly away.
    if (!listed && (code == Iscsiadm.FATAL_LOGIN || Iscsiadm.UNREACHABLE.contains(code))) {
      return ErrorKind.NOT_FOUND.error(
          "portal %s has no target %s, or hides it from this initiator", portal, lun.target());
    }
    if (code == Iscsiadm.FATAL_LOGIN) {
      return ErrorKind.DENIED.error(
          "the login to %s at %s failed: the mutual CHAP password is wrong, or this initiator is"
              + " not allowed",
          lun.target(), portal);
    }
    return Iscsiadm.failure(result);
  }

  /** Tells a command's own time limit from the whole call's, after which nothing more may run. */
  private CommandResult within(Portal portal, Supplier<CommandResult> command) {
    try {
      return command.get();
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.OUTCOME_UNKNOWN
          || Thread.currentThread().isInterrupted()
          || request.remaining().compareTo(Duration.ofSeconds(1)) < 0) {
        throw e;
      }
      tools.discovery().release(portal);
      throw silent(portal).withDetail(e.getMessage());
    }
  }

  private static StorageException silent(Portal portal) {
    return ErrorKind.UNAVAILABLE.error("portal %s does not answer", portal);
  }

  private Chap chap(boolean wanted, String prefix) {
    if (!wanted || request.secret().isEmpty()) {
      return Chap.none(prefix);
    }
    Chap chap = Chap.from(request.secret().get(), prefix);
    if (chap.isEmpty()) {
      request.notice(
          "the Secret has no %s%s, so this node's own CHAP settings apply"
              .formatted(prefix, Chap.USER));
    }
    return chap;
  }
}

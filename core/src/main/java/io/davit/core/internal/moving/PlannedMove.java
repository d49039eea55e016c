package io.davit.core.internal.moving;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.VolumeMode;
import io.davit.core.claims.InputException;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** A plan, which a front end fills with what it finds. The rules of both front ends are here. */
public final class PlannedMove implements MovePlan {
  private final ObjectRef claim;
  private final MoveRequest request;
  private final List<String> users = new ArrayList<>();
  private final List<String> reasons = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private Status status = Status.READY;
  private ErrorKind refusalKind = ErrorKind.INVALID;
  private Optional<String> fromClass = Optional.empty();
  private Optional<String> toClass;
  private Optional<String> fromNode = Optional.empty();
  private Optional<String> toNode;
  private OptionalLong sizeBytes = OptionalLong.empty();
  private OptionalLong usedBytes = OptionalLong.empty();
  private Optional<String> method = Optional.empty();
  private Losses losses = Losses.NONE;

  public PlannedMove(ObjectRef claim, MoveRequest request) {
    this.claim = claim;
    this.request = request;
    toClass = request.className();
    toNode = request.toNode();
  }

  /** Takes the claim's volume, and the size that the claim asks for. */
  public void source(
      Optional<String> className, VolumeMode mode, long capacityBytes, long requestedBytes) {
    source(className, mode, capacityBytes, requestedBytes, changesClass(className));
  }

  /** The same, where more than the class decides whether the move is needed. */
  public void source(
      Optional<String> className,
      VolumeMode mode,
      long capacityBytes,
      long requestedBytes,
      boolean needed) {
    fromClass = className;
    toClass = toClass.or(() -> className);
    long size = request.sizeBytes().orElse(Math.max(capacityBytes, requestedBytes));
    sizeBytes = OptionalLong.of(size);
    if (!needed) {
      status = Status.NOT_NEEDED;
    } else if (size < requestedBytes) {
      block(
          ErrorKind.INVALID,
          "the claim asks for %s, so its volume cannot be %s"
              .formatted(Sizes.format(requestedBytes), Sizes.format(size)));
    } else if (mode == VolumeMode.BLOCK) {
      used(capacityBytes);
    }
  }

  public boolean changesClass(Optional<String> className) {
    return differs(request.className(), className);
  }

  private static boolean differs(Optional<String> asked, Optional<String> actual) {
    return asked.isPresent() && !asked.equals(actual);
  }

  public void nodes(Optional<String> from, Optional<String> to) {
    fromNode = from;
    toNode = to;
  }

  /** Takes the claim's open move, and the size that it has asked for, in place of the source. */
  public void open(OpenMove move, long movingBytes) {
    fromClass = move.fromClass();
    toClass = toClass.or(() -> Optional.of(move.toClass()));
    nodes(move.fromNode(), toNode.or(move::toNode));
    sizeBytes = OptionalLong.of(movingBytes);
    if (move.claimDeleted()
        || move.phase() == MovePhase.FINISHING
        || move.phase() == MovePhase.ROLLING_BACK
        || differs(request.className(), Optional.of(move.toClass()))
        || differs(request.fromNode(), move.fromNode())
        || differs(request.toNode(), move.toNode())) {
      block(ErrorKind.BUSY, move.describe());
    } else if (request.sizeBytes().orElse(movingBytes) != movingBytes) {
      block(
          ErrorKind.BUSY,
          "its open move has asked for %s; %s"
              .formatted(Sizes.format(movingBytes), move.describe()));
    } else {
      status = move.phase() == MovePhase.MOVED ? Status.MOVED : Status.BEGUN;
    }
  }

  /** Takes how much the source holds, after {@link #source} or {@link #open}. */
  public void used(long bytes) {
    usedBytes = OptionalLong.of(bytes);
    if (bytes > sizeBytes.orElseThrow()) {
      block(
          ErrorKind.NO_ROOM,
          "it holds %s, which does not fit in %s: give a larger --size"
              .formatted(
                  Sizes.format(Sizes.roundUp(bytes, Sizes.MIB)),
                  Sizes.format(sizeBytes.orElseThrow())));
    }
  }

  public void losses(Losses known) {
    losses = known;
    known.refusal(request, targetClass()).ifPresent(reason -> block(ErrorKind.UNSUPPORTED, reason));
  }

  public Losses losses() {
    return losses;
  }

  public void method(String words) {
    method = Optional.of(words);
  }

  public void user(String words) {
    users.add(words);
  }

  public void note(String sentence) {
    notes.add(sentence);
  }

  /** Adds a reason against the move. The first one gives the refusal its kind. */
  public void block(ErrorKind kind, String reason) {
    refusalKind = reasons.isEmpty() ? kind : refusalKind;
    reasons.add(reason);
  }

  public void requireUnblocked() {
    requireUnblocked("moved");
  }

  /** Takes the word for what cannot be done to the claim. */
  public void requireUnblocked(String done) {
    if (!reasons.isEmpty()) {
      throw new InputException(
          refusalKind,
          "claim %s cannot be %s: %s".formatted(claim, done, String.join("; ", reasons)));
    }
  }

  @Override
  public ObjectRef claim() {
    return claim;
  }

  @Override
  public Status status() {
    return reasons.isEmpty() ? status : Status.BLOCKED;
  }

  @Override
  public Optional<String> fromClass() {
    return fromClass;
  }

  @Override
  public Optional<String> toClass() {
    return toClass;
  }

  /** Returns {@link #toClass}, or empty text. */
  public String targetClass() {
    return toClass.orElse("");
  }

  @Override
  public Optional<String> fromNode() {
    return fromNode;
  }

  @Override
  public Optional<String> toNode() {
    return toNode;
  }

  @Override
  public OptionalLong sizeBytes() {
    return sizeBytes;
  }

  @Override
  public OptionalLong usedBytes() {
    return usedBytes;
  }

  @Override
  public Optional<String> method() {
    return method;
  }

  @Override
  public List<String> users() {
    return List.copyOf(users);
  }

  @Override
  public Set<FileFeature> lostFeatures() {
    return losses.features();
  }

  @Override
  public Set<AccessMode> lostAccessModes() {
    return losses.accessModes();
  }

  @Override
  public List<String> reasons() {
    return List.copyOf(reasons);
  }

  @Override
  public List<String> notes() {
    return List.copyOf(notes);
  }
}

package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.claims.InputException;
import io.davit.core.moves.MoveRequest;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where {@code move} takes claims, and how it copies them. */
final class MoveRequestOptions {
  static final List<String> NAMES =
      List.of("--to", "--to-node", "--size", "--verify", "--bwlimit", "--allow-loss");

  private static final String ACCESS_MODES = "access-modes";
  private static final List<String> LOSSES =
      Stream.concat(Stream.of(FileFeature.values()).map(String::valueOf), Stream.of(ACCESS_MODES))
          .toList();

  @Option(names = "--to", paramLabel = "CLASS", description = "The class of the new volume.")
  private @Nullable String toClass;

  @Option(
      names = "--to-node",
      paramLabel = "NODE",
      description =
          "The node of the new volume; default with --from-node: the roomiest that will do.")
  private @Nullable String toNode;

  @Option(
      names = "--size",
      paramLabel = "SIZE",
      description = "The new volume's size; default: the old one's.")
  private @Nullable String size;

  @Option(
      names = "--verify",
      description = "Compare checksums before the swap, while the application is stopped.")
  private boolean verify;

  @Option(
      names = "--bwlimit",
      paramLabel = "RATE",
      description = "Copy at most this much a second, such as 50Mi.")
  private @Nullable String rate;

  @Option(
      names = "--allow-loss",
      paramLabel = "WHAT",
      split = ",",
      completionCandidates = Losses.class,
      description = "Go on although the new volume cannot keep these: ${COMPLETION-CANDIDATES}.")
  private List<String> losses = new ArrayList<>();

  MoveRequest.Builder request(Optional<String> fromNode) {
    String className = toClass;
    String node = toNode;
    if (className == null ? node == null && fromNode.isEmpty() : className.isBlank()) {
      throw new InputException(ErrorKind.INVALID, "give --to CLASS, --finish or --rollback");
    }
    MoveRequest.Builder request =
        (className == null ? MoveRequest.inSameClass() : MoveRequest.to(className)).verify(verify);
    fromNode.ifPresent(name -> read("--from-node", () -> request.fromNode(name)));
    if (node != null) {
      read("--to-node", () -> request.toNode(node));
    }
    String sizeText = size;
    if (sizeText != null) {
      read("--size", () -> request.sizeBytes(bytes(sizeText)));
    }
    String rateText = rate;
    if (rateText != null) {
      read("--bwlimit", () -> request.bytesPerSecond(bytes(rateText.replaceFirst("/s$", ""))));
    }
    losses.forEach(word -> read("--allow-loss", () -> allow(request, word)));
    return request;
  }

  private static long bytes(String text) {
    if (text.matches("[\\d.]+m")) {
      throw ErrorKind.INVALID.error(
          "\"%s\" counts thousandths of a byte: write %s", text, text.replace("m", "Mi"));
    }
    return Sizes.parse(text);
  }

  private static void allow(MoveRequest.Builder request, String word) {
    if (!LOSSES.contains(word)) {
      throw ErrorKind.INVALID.error("%s", UnknownWord.message("word", word, LOSSES));
    }
    if (word.equals(ACCESS_MODES)) {
      request.allowFewerAccessModes(true);
    } else {
      request.allowLossOf(List.of(FileFeature.parse(word)));
    }
  }

  private static void read(String option, Runnable reading) {
    try {
      reading.run();
    } catch (StorageException refusal) {
      throw new InputException(refusal.in(option));
    }
  }

  /** The candidates for completion. */
  static final class Losses implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return LOSSES.iterator();
    }
  }
}

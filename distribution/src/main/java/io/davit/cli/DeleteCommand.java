package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.claims.Claims;
import io.davit.core.claims.InputException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "delete",
    description = "Delete claims, volumes, snapshots or classes, following their policy.")
final class DeleteCommand implements Callable<Integer> {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;
  @Mixin private ClusterOption cluster;

  @Parameters(
      index = "0",
      paramLabel = "KIND",
      completionCandidates = Kind.Words.class,
      description =
          "claim (pvc), volume (pv), class (sc), snapshot (vs), snapshotclass (vsclass), secret, endpoints or place.")
  private String word;

  @Parameters(index = "1..*", arity = "1..*", paramLabel = "NAME", description = "What to delete.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = "--forget",
      description = "Drop the record of a volume or a snapshot, and leave its back end alone.")
  private boolean forget;

  @Mixin private DeleteQuestion question;

  @Override
  public Integer call() {
    if (cluster.isChosen()) {
      List<ObjectRef> snapshots = ClusterDeletion.snapshotsNamed(word, names, namespace);
      if (!forget) {
        question.ask(davit, () -> ClusterDeletion.losses(cluster, snapshots));
      }
      return new ClusterDeletion(davit, cluster, forget).run(snapshots);
    }
    if (Places.isMeant(word)) {
      Places.forget(davit, names);
      return 0;
    }
    Kind kind = Kind.parse(word, "place");
    if (forget && kind != Kind.VOLUME && kind != Kind.SNAPSHOT) {
      throw new InputException(ErrorKind.INVALID, "--forget applies only to volumes and snapshots");
    }
    List<Consumer<Claims>> deletions = names.stream().map(name -> deletion(kind, name)).toList();
    if (!forget) {
      question.ask(
          davit,
          () ->
              Claims.read(
                  davit.builder().home(),
                  stored -> DeleteQuestion.losses(stored, kind, names, namespace)));
    }
    List<StorageException> failures = new ArrayList<>();
    try (Progress progress =
            new Progress(davit, "deleting " + kind + " " + String.join(" ", names));
        Claims claims = progress.open(davit.builder())) {
      for (Consumer<Claims> deletion : deletions) {
        try {
          deletion.accept(claims);
        } catch (StorageException failure) {
          failures.add(failure);
        }
      }
    }
    failures.forEach(davit::report);
    return failures.isEmpty() ? 0 : 1;
  }

  /** Reads the name now, so that a bad one stops the command before anything is deleted. */
  private Consumer<Claims> deletion(Kind kind, String name) {
    return switch (kind) {
      case CLAIM -> byRef(name, Claims::deleteClaim);
      case SNAPSHOT ->
          byRef(
              name,
              forget
                  ? (claims, ref) -> claims.snapshots().forget(ref)
                  : (claims, ref) -> claims.snapshots().delete(ref));
      case SNAPSHOTCLASS -> claims -> claims.snapshots().deleteClass(name);
      case SECRET -> byRef(name, Claims::deleteSecret);
      case ENDPOINTS -> byRef(name, Claims::deleteEndpoints);
      case CLASS -> claims -> claims.deleteClass(name);
      case VOLUME ->
          forget ? claims -> claims.forgetVolume(name) : claims -> claims.deleteVolume(name);
    };
  }

  private Consumer<Claims> byRef(String name, BiConsumer<Claims, ObjectRef> delete) {
    ObjectRef ref = namespace.ref(name);
    return claims -> delete.accept(claims, ref);
  }
}

package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.claims.Claims;
import io.davit.core.claims.InputException;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "delete",
    description = "Delete claims, volumes or classes, following the reclaim policy.")
final class DeleteCommand implements Callable<Integer> {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;

  @Parameters(
      index = "0",
      paramLabel = "KIND",
      completionCandidates = Kinds.class,
      description = "claim (pvc), volume (pv), class (sc), secret, endpoints or place.")
  private String word;

  @Parameters(index = "1..*", arity = "1..*", paramLabel = "NAME", description = "What to delete.")
  private List<String> names = new ArrayList<>();

  @Option(names = "--forget", description = "Drop a volume's record, and leave its back end alone.")
  private boolean forget;

  @Override
  public Integer call() {
    if (Places.isMeant(word)) {
      Places.forget(davit, names);
      return 0;
    }
    Kind kind = Kinds.parse(word, "place");
    if (forget && kind != Kind.VOLUME) {
      throw new InputException(ErrorKind.INVALID, "--forget applies only to volumes");
    }
    List<Key> keys = names.stream().map(name -> namespace.key(kind, name)).toList();
    List<StorageException> failures = new ArrayList<>();
    try (Progress progress =
            new Progress(davit, "deleting " + kind + " " + String.join(" ", names));
        Claims claims = progress.open(davit.builder())) {
      for (Key key : keys) {
        try {
          delete(claims, key);
        } catch (StorageException failure) {
          failures.add(failure);
        }
      }
    }
    failures.forEach(davit::report);
    return failures.isEmpty() ? 0 : 1;
  }

  private void delete(Claims claims, Key key) {
    switch (key.kind()) {
      case CLAIM -> claims.deleteClaim(ObjectRef.of(key.namespace(), key.name()));
      case CLASS -> claims.deleteClass(key.name());
      case SECRET -> claims.deleteSecret(ObjectRef.of(key.namespace(), key.name()));
      case ENDPOINTS -> claims.deleteEndpoints(ObjectRef.of(key.namespace(), key.name()));
      case VOLUME -> {
        if (forget) {
          claims.forgetVolume(key.name());
        } else {
          claims.deleteVolume(key.name());
        }
      }
    }
  }
}

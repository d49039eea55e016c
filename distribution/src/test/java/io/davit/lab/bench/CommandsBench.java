package io.davit.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandsBench {
  private static final int RUNS = 21;

  @TempDir Path folder;

  private static String claims(int count) {
    return "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: local.davit.io}\n"
        + IntStream.range(0, count)
            .mapToObj(
                n ->
                    """
                    ---
                    {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c%d},
                     spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
                    """
                        .formatted(n))
            .collect(Collectors.joining());
  }

  @Test
  void getClaims() throws IOException {
    Archive davit = new Archive(folder.resolve("home"));
    davit.apply(claims(10)).ok();
    Files.writeString(
        folder.resolve("Empty.java"), "class Empty { public static void main(String[] a) {} }");
    Shell.run("javac", folder.resolve("Empty.java").toString()).ok();
    List<Double> ours = new ArrayList<>();
    List<Double> empty = new ArrayList<>();
    for (int run = 0; run < RUNS; run++) {
      ours.add(timeGetClaims(davit, Archive.PLUGINS));
      empty.add(Figures.millis(() -> Shell.run("java", "-cp", folder.toString(), "Empty").ok()));
    }
    Figures.atMost(
        "`davit get claims`, cold",
        Figures.median(ours),
        "ms",
        "an empty JVM",
        Figures.median(empty),
        12);
  }

  @Test
  void getClaimsBesideTheAzureJar() throws IOException {
    Archive davit = new Archive(folder.resolve("home"));
    davit.apply(claims(10)).ok();
    Path others = Files.createDirectory(folder.resolve("others"));
    Shell.bash("cp -p '%s'/*.jar %s; rm %2$s/*azurefile*".formatted(Archive.PLUGINS, others));
    List<Double> with = new ArrayList<>();
    List<Double> without = new ArrayList<>();
    for (int run = 0; run < RUNS; run++) {
      with.add(timeGetClaims(davit, Archive.PLUGINS));
      without.add(timeGetClaims(davit, others));
    }
    Figures.atMost(
        "`davit get claims` with the Azure jar",
        Figures.median(with),
        "ms",
        "without it",
        Figures.median(without),
        1.1);
  }

  private static double timeGetClaims(Archive davit, Path plugins) {
    return Figures.millis(
        () ->
            assertThat(davit.run("--plugins", plugins.toString(), "get", "claims").ok())
                .contains("c9"));
  }

  @Test
  void applyManyClaims() {
    double few = Figures.millis(() -> new Archive(folder.resolve("few")).apply(claims(1_000)).ok());
    double many =
        Figures.millis(() -> new Archive(folder.resolve("many")).apply(claims(10_000)).ok());

    assertThat(folder.resolve("many/plugins/local/volumes").toFile().list()).hasSize(10_000);
    Figures.atMost(
        "`apply` of 10,000 `local` claims", many / 1000, "s", "1,000 claims", few / 1000, 12);
  }
}

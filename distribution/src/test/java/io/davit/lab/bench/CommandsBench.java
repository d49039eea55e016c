package io.davit.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 30, unit = TimeUnit.MINUTES)
class CommandsBench {
  private static final int RUNS = 21;

  /** No class serves it, so that explain has every volume to consider. */
  private static final String PENDING =
      """
      {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: pending},
       spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      """;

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
    Figures.atMost("`davit get claims`, cold", ours, "ms", "an empty JVM", empty, 5);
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
    Figures.atMost("`davit get claims` with the Azure jar", with, "ms", "without it", without, 1.1);
  }

  private static double timeGetClaims(Archive davit, Path plugins) {
    return Figures.millis(
        () ->
            assertThat(davit.run("--plugins", plugins.toString(), "get", "claims").ok())
                .contains("c9"));
  }

  @Test
  void applyManyClaims() throws IOException {
    List<Double> few = new ArrayList<>();
    List<Double> many = new ArrayList<>();
    for (int run = 0; run < Figures.MIN_RUNS; run++) {
      few.add(timeApply(Archive.FOLDER, 1_000));
      many.add(timeApply(Archive.FOLDER, 10_000));
    }
    Figures.atMost("`apply` of 10,000 `local` claims", many, "s", "1,000 claims", few, 12);
  }

  @Test
  void applyBesideTheFirstRelease() throws IOException {
    Path release =
        Path.of(Shell.run(Archive.ROOT.resolve(".ci/release").toString()).ok().strip())
            .resolve("distribution/target/davit");
    List<Double> ours = new ArrayList<>();
    List<Double> theirs = new ArrayList<>();
    for (int run = 0; run < 5; run++) {
      ours.add(timeApply(Archive.FOLDER, 3_000));
      theirs.add(timeApply(release, 3_000));
    }
    Figures.asFast("`apply` of 3,000 `local` claims", ours, "s", "release 0.1.0", theirs, 2.5);
  }

  /** Returns the seconds that an archive takes to apply claims to a new home. */
  private double timeApply(Path archive, int count) throws IOException {
    Path home = Files.createTempDirectory(folder, "home");
    List<String> command =
        List.of(
            archive.resolve("bin/davit").toString(), "--home", home.toString(), "apply", "-f", "-");
    String input = claims(count);
    // The run before must not leave this one its writes to flush.
    Shell.run("sync", "-f", home.toString()).ok();
    double millis = Figures.millis(() -> Shell.run(command, input).ok());

    assertThat(home.resolve("plugins/local/volumes").toFile().list()).hasSize(count);
    return millis / 1000;
  }

  @Test
  void memoryOfCommandsThatLook() throws IOException {
    Archive small = filled(1_000);
    Archive large = filled(30_000);
    for (String command :
        List.of("get claims", "get claims -o json", "explain pending", "doctor", "audit")) {
      List<Double> few = new ArrayList<>();
      List<Double> many = new ArrayList<>();
      for (int run = 0; run < Figures.MIN_RUNS; run++) {
        few.add(peakMib(small, command));
        many.add(peakMib(large, command));
      }
      Figures.atMost(
          "peak RSS of `" + command + "` with 30,000 claims",
          many,
          "MiB",
          "1,000 claims",
          few,
          1.5);
    }
  }

  private Archive filled(int count) {
    Archive davit = new Archive(folder.resolve("home-" + count));
    davit.apply(claims(count)).ok();
    assertThat(davit.apply(PENDING).failed(1)).contains("Pending");
    return davit;
  }

  private double peakMib(Archive davit, String words) throws IOException {
    Path peak = folder.resolve("peak");
    List<String> command = new ArrayList<>(List.of("time", "-f", "%M", "-o", peak.toString()));
    command.addAll(davit.command(words.split(" ")));
    Shell.run(command, "").ok();
    return Double.parseDouble(Files.readString(peak).strip()) / 1024;
  }
}

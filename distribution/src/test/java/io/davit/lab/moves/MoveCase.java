package io.davit.lab.moves;

import static io.davit.lab.csi.Pods.eventually;

import io.davit.lab.csi.Release;
import io.davit.lab.support.Cluster;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A test that must leave nothing on any back end. */
abstract class MoveCase {
  /** Tells of a failure at once, and deletes what that test left, which would fail the next too. */
  @RegisterExtension
  static final AfterTestExecutionCallback AFTER_FAILURE =
      test ->
          test.getExecutionException()
              .ifPresent(
                  failure -> {
                    System.out.println(test.getDisplayName() + ": " + failure);
                    Cluster.kubectl(
                        "delete",
                        "statefulsets,jobs,pods,pvc",
                        "--all-namespaces",
                        "--field-selector=metadata.namespace!=" + Release.NAMESPACE,
                        "--wait=false");
                  });

  @BeforeAll
  static void install() {
    Site.install();
  }

  @AfterEach
  void nothingIsLeft() {
    Cluster.kubectl("cordon", "node2").ok();
    eventually(Site::assertEmpty);
  }
}

package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import org.junit.jupiter.api.Test;

/** What a cluster's audit says of a copied volume and of a deleted class. */
class AuditGapsTest extends ProcessFixture {
  private static Shell.Result audit() {
    return Replica.DAVIT.run("audit", "--kubeconfig", Cluster.ADMIN_KUBECONFIG.toString());
  }

  @Test
  void bothAreNamed() {
    String className = glusterClass("");
    claim("data", className);
    ObjectNode original = bound("data");
    ObjectNode copy = ApiResource.VOLUME.object("", "copy");
    ObjectNode spec = original.withObjectProperty("spec").deepCopy();
    spec.put("persistentVolumeReclaimPolicy", "Retain").remove("claimRef");
    spec.withObjectProperty("csi").put("driver", "glusterfs");
    API.create(ApiResource.VOLUME, copy.set("spec", spec));

    Shell.Result copied = audit();
    copied.failed(1);
    assertThat(copied.out())
        .containsPattern("duplicate +glusterfs +copy .* volume " + Meta.name(original))
        .containsPattern("duplicate +glusterfs +" + Meta.name(original) + " .* volume copy");

    API.delete(ApiResource.VOLUME, "", "copy");
    eventually(() -> assertThat(API.find(ApiResource.VOLUME, "", "copy")).isEmpty());
    API.delete(ApiResource.CLASS, "", className);
    assertThat(audit().ok()).containsPattern("unchecked +glusterfs +class " + className);
  }
}

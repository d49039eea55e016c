package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.kubernetes.ClaimHealth;
import io.davit.core.kubernetes.ClusterView;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** What {@code get claims} prints for a cluster: who uses each claim, and whether that works. */
final class ClusterClaims {
  private static final List<String> HEADINGS =
      List.of("NAMESPACE", "NAME", "STATUS", "CAPACITY", "USED", "POD", "NODE", "HEALTH", "DATA");
  private static final int MOST_NAMES = 2;

  private final List<ClaimInfo> claims;
  private final ClusterView.Survey<ClaimHealth> survey;
  private final Map<ObjectRef, ClaimHealth> byClaim;

  ClusterClaims(ClusterView view, List<ClaimInfo> claims, boolean askAgents) {
    this.claims = claims;
    survey = view.health(claims, askAgents);
    byClaim =
        survey.items().stream()
            .collect(Collectors.toMap(ClaimHealth::claim, one -> one, (one, same) -> one));
  }

  List<String> gaps() {
    return survey.gaps();
  }

  /** A reason is too long for a column, so the reasons follow the table. */
  void print(boolean allNamespaces, PrintWriter out) {
    int first = allNamespaces ? 0 : 1;
    Table table = new Table(HEADINGS.subList(first, HEADINGS.size()));
    claims.forEach(claim -> table.add(row(claim).subList(first, HEADINGS.size())));
    table.print(out);
    List<String> reasons =
        survey.items().stream()
            .flatMap(
                one -> one.reason().map(why -> Table.printable(one.claim() + ": " + why)).stream())
            .toList();
    if (!reasons.isEmpty()) {
      out.println();
      reasons.forEach(out::println);
    }
  }

  private List<String> row(ClaimInfo claim) {
    ClaimHealth health = healthOf(claim);
    return List.of(
        claim.ref().namespace(),
        claim.name(),
        ObjectTables.status(claim),
        claim.size().orElse(""),
        health.usedBytes().isPresent() ? Amounts.bytes(health.usedBytes().getAsLong()) : "",
        few(health.pods()),
        few(health.nodes()),
        health.health().toString(),
        health.location().orElse(""));
  }

  private static String few(List<String> names) {
    return names.size() <= MOST_NAMES
        ? String.join(",", names)
        : names.get(0) + ",+" + (names.size() - 1);
  }

  /** Returns the claims' objects, each with the table's facts in its status. */
  List<ObjectNode> manifests() {
    return claims.stream().map(this::manifest).toList();
  }

  private ObjectNode manifest(ClaimInfo claim) {
    ClaimHealth health = healthOf(claim);
    ObjectNode json = Json.parse(claim.manifest());
    ObjectNode status = json.withObjectProperty("status");
    status.put(
        "usedBytes",
        health.usedBytes().isPresent() ? Long.valueOf(health.usedBytes().getAsLong()) : null);
    status.set("pods", Json.array(health.pods()));
    status.set("nodes", Json.array(health.nodes()));
    status
        .put("health", health.health().toString())
        .put("reason", health.reason().orElse(null))
        .put("location", health.location().orElse(null));
    return json;
  }

  private ClaimHealth healthOf(ClaimInfo claim) {
    return Objects.requireNonNull(byClaim.get(claim.ref()));
  }
}

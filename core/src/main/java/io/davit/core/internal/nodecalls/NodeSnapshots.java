package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ListedVolume;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.Snapshots;
import io.davit.core.VolumeSpec;
import java.util.List;
import java.util.Optional;

/** Sends the work on a node-local plugin's snapshots to the node of their source. */
record NodeSnapshots(Snapshots here, NodeRoutes routes, VolumeLocator locator)
    implements Snapshots {
  @Override
  public Snapshot take(Volume source, String name, Intent intent) {
    if (!routes.isNodeLocal(source)) {
      return here.take(source, name, intent);
    }
    Volume tied = locator.locate(source);
    JsonNode answer = call(tied, CallKind.TAKE_SNAPSHOT, name, intent);
    return NodeAnswers.taken(CallValues.snapshot(answer), tied, name);
  }

  @Override
  public void abandon(Volume source, String name, Intent intent) {
    if (routes.isNodeLocal(source)) {
      call(locator.locate(source), CallKind.ABANDON_SNAPSHOT, name, intent);
    } else {
      here.abandon(source, name, intent);
    }
  }

  @Override
  public void delete(Snapshot snapshot) {
    if (routes.isNodeLocal(snapshot.source())) {
      call(snapshot, CallKind.DELETE_SNAPSHOT);
    } else {
      here.delete(snapshot);
    }
  }

  @Override
  public boolean exists(Snapshot snapshot) {
    return routes.isNodeLocal(snapshot.source())
        ? call(snapshot, CallKind.SNAPSHOT_EXISTS).asBoolean()
        : here.exists(snapshot);
  }

  @Override
  public List<ListedVolume> listOnBackEnd(VolumeSpec spec) {
    return routes.isNodeLocal(spec.provisioner())
        ? CallValues.listing(routes.ask(CallKind.LIST_SNAPSHOTS, spec))
        : here.listOnBackEnd(spec);
  }

  @Override
  public Optional<Snapshot> findOnBackEnd(VolumeSpec spec, String handle) {
    String plugin = spec.provisioner();
    if (!routes.isNodeLocal(plugin)) {
      return here.findOnBackEnd(spec, handle);
    }
    ObjectNode arguments = routes.about(spec).put("handle", handle);
    return VolumeLocator.firstAnswer(
        locator.nodesOf(plugin),
        node ->
            Optional.of(routes.call(node, plugin, CallKind.FIND_SNAPSHOT, handle, arguments))
                .filter(answer -> !answer.isEmpty())
                .map(CallValues::snapshot)
                .map(found -> NodeAnswers.found(found, routes.driverOf(plugin), node)));
  }

  @Override
  public void validate(Volume source) {
    here.validate(source);
  }

  @Override
  public Snapshot take(Volume source, String name) {
    return here.take(source, name);
  }

  @Override
  public void abandon(String name) {
    here.abandon(name);
  }

  @Override
  public Optional<Snapshot> find(String name) {
    return here.find(name);
  }

  @Override
  public List<Snapshot> list() {
    return here.list();
  }

  @Override
  public List<String> unfinished() {
    return here.unfinished();
  }

  private JsonNode call(Volume tied, CallKind kind, String name, Intent intent) {
    return routes.call(
        tied.node().orElseThrow(), tied.driver(), kind, name, CallValues.about(tied), intent);
  }

  private JsonNode call(Snapshot snapshot, CallKind kind) {
    Volume source = locator.locate(snapshot).source();
    return routes.call(
        source.node().orElseThrow(),
        source.driver(),
        kind,
        snapshot.name(),
        CallValues.about(snapshot));
  }
}

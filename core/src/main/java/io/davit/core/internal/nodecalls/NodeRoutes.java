package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Parameter;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.CallOptions;
import io.davit.core.internal.calls.Provisioners;
import java.util.Optional;

/** What the views of volumes and of snapshots share: which plugins run on nodes, and the way. */
record NodeRoutes(NodeCaller caller, Davit runtime, CallOptions options) {
  boolean isNodeLocal(String plugin) {
    return runtime.findPlugin(plugin).filter(found -> found.info().isNodeLocal()).isPresent();
  }

  boolean isNodeLocal(Volume volume) {
    return isNodeLocal(Provisioners.provisionerOf(volume));
  }

  String driverOf(String plugin) {
    return runtime.plugin(plugin).info().driverName();
  }

  /** Returns a parameter that holds a key, if the class sets one. */
  private Optional<String> keyIn(VolumeSpec spec) {
    return runtime.plugin(spec.provisioner()).info().parameters().stream()
        .filter(Parameter::isSecret)
        .map(Parameter::name)
        .filter(name -> spec.parameters().keySet().stream().anyMatch(name::equalsIgnoreCase))
        .findFirst();
  }

  /** Returns a request as arguments, unless a key would travel with it. */
  ObjectNode about(VolumeSpec spec) {
    Optional<String> key = keyIn(spec);
    if (key.isPresent()) {
      throw ErrorKind.UNSUPPORTED.error(
          "%s runs on nodes, which are sent no key, so its class cannot set %s",
          spec.provisioner(), key.get());
    }
    // A misspelt key would travel in the clear.
    runtime.validate(spec.provisioner(), spec.parameters());
    return CallValues.about(spec);
  }

  /** Asks the request's node about a class. */
  JsonNode ask(CallKind kind, VolumeSpec spec) {
    String node =
        spec.selectedNode()
            .orElseThrow(
                () ->
                    ErrorKind.UNSUPPORTED.error(
                        "%s runs on nodes, and no node was named", spec.provisioner()));
    return call(node, spec.provisioner(), kind, spec.className().orElse(""), about(spec));
  }

  JsonNode call(String node, String plugin, CallKind kind, String subject, ObjectNode arguments) {
    return caller.call(
        new CallRequest(node, driverOf(plugin), kind, subject, arguments),
        Intent.inMemory(),
        options);
  }

  JsonNode call(
      String node,
      String plugin,
      CallKind kind,
      String subject,
      ObjectNode arguments,
      Intent intent) {
    return caller.call(
        new CallRequest(
            node, driverOf(plugin), kind, subject, RemoteIntent.addTo(arguments, intent)),
        intent,
        options);
  }
}

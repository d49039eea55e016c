package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.lifecycle.CleanUp;
import io.davit.core.internal.lifecycle.IntentRunner;
import io.davit.core.internal.lifecycle.Polling;
import io.davit.core.internal.lifecycle.VolumeCreation;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** Provisions and abandons for a caller that keeps no intent itself. */
record DirectProvisioner(Volumes runtime, PluginInvoker invoker) {
  Volume provision(VolumeSpec spec) {
    runtime.validate(spec);
    return Polling.within(invoker.options().timeout(), () -> tryOnce(spec));
  }

  private Volume tryOnce(VolumeSpec spec) {
    return withIntent(
        spec,
        intent -> {
          Optional<Volume> before = intent.recorded();
          if (before.isPresent() && !before.get().name().equals(spec.name())) {
            throw ErrorKind.ALREADY_EXISTS.error(
                "volume %s has the record that %s would need: choose another name",
                before.get().name(), spec.name());
          }
          if (intent.isAbandoning()) {
            report(
                invoker,
                "volume " + spec.name(),
                runner(intent, intent.withOwnSource(spec)).supersede());
          }
          intent.requireSource(spec);
          if (before.isPresent() && Copies.sourceOf(spec).isPresent()) {
            // The source may have changed or gone since, so the back end is not asked again.
            return intent.wholeCopy(spec);
          }
          Volume volume =
              runner(intent, AskedPlaces.restore(spec, intent.choices())).finish().orThrow();
          intent.makeWayFor(volume).ifPresent(this::reportDisplaced);
          intent.finish(volume, before);
          return volume;
        });
  }

  void abandon(VolumeSpec spec) {
    runtime.validate(spec.provisioner(), spec.parameters());
    report(
        invoker,
        "volume " + spec.name(),
        withIntent(spec, intent -> runner(intent, intent.withOwnSource(spec)).abandon()).orThrow());
  }

  private void reportDisplaced(Volume old) {
    invoker
        .options()
        .notices()
        .accept(
            "the name %s now leads to another volume; the earlier one, %s, is kept and listed as displaced"
                .formatted(old.name(), old.handle()));
  }

  /** Tells what abandoning has left of a volume or a snapshot. */
  static void report(PluginInvoker invoker, String what, CleanUp cleanUp) {
    Consumer<String> notices = invoker.options().notices();
    if (cleanUp instanceof CleanUp.Kept kept) {
      notices.accept(what + " is kept: " + kept.reason());
    } else if (cleanUp instanceof CleanUp.Repeat repeat) {
      notices.accept(
          "%s may still appear, since a try got no answer: abandon it again in %d s"
              .formatted(what, repeat.seconds()));
    }
  }

  private IntentRunner<Volume> runner(FileIntent intent, VolumeSpec spec) {
    return new IntentRunner<>(intent, new VolumeCreation(runtime, spec));
  }

  private <T> T withIntent(VolumeSpec spec, Function<FileIntent, T> work) {
    HostServices host = invoker.host();
    String pluginId = invoker.plugins().get(spec.provisioner()).id();
    FileIntent intent = new FileIntent(host, pluginId, spec.name());
    String lock = "the request for " + pluginId + " volume " + spec.name();
    return invoker.underLock(lock, () -> work.apply(intent));
  }
}

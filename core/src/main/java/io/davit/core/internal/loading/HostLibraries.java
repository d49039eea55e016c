package io.davit.core.internal.loading;

import com.google.inject.Binder;
import com.google.inject.Key;
import com.google.inject.Module;
import com.google.inject.util.Types;
import io.davit.api.ErrorKind;
import io.davit.core.internal.host.HostLibrary;
import io.davit.core.internal.micrometer.PluginMeters;
import io.davit.core.internal.support.Lazy;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Lends the host's Kubernetes client and meter registry to plugins. It names none of their types,
 * since a host need not have them.
 */
final class HostLibraries {
  private final Map<HostLibrary, HostLibrary.Offer> offers;
  private final Lazy<PluginMeters> meters;

  HostLibraries(Map<HostLibrary, HostLibrary.Offer> offers) {
    this.offers = offers;
    meters = new Lazy<>(() -> new PluginMeters(offered(HostLibrary.MICROMETER)));
  }

  Set<HostLibrary> available() {
    return Arrays.stream(HostLibrary.values())
        .filter(library -> find(library).isPresent())
        .collect(Collectors.toSet());
  }

  Class<?> mainType(HostLibrary library) {
    return find(library)
        .orElseThrow(
            () ->
                LoadFailures.refused(
                    "it uses the host's %s, but this host has no class %s",
                    library, library.mainType()));
  }

  Loan lend(String pluginId, Set<HostLibrary> wanted) {
    return new Loan(pluginId, wanted);
  }

  private Optional<Object> offered(HostLibrary library) {
    return Optional.ofNullable(offers.get(library)).map(HostLibrary.Offer::instance);
  }

  private Optional<Class<?>> find(HostLibrary library) {
    HostLibrary.Offer offer = offers.get(library);
    try {
      return Optional.of(
          offer != null
              ? offer.type()
              : Class.forName(library.mainType(), false, HostLibraries.class.getClassLoader()));
    } catch (ClassNotFoundException | LinkageError e) {
      return Optional.empty();
    }
  }

  /** Binds each type that one plugin may use, and an {@code Optional} of it. */
  final class Loan implements Module {
    private final String pluginId;
    private final Set<HostLibrary> wanted;
    private final Lazy<PluginMeters.Opened> ownMeters = new Lazy<>(() -> meters.get().open());

    private Loan(String pluginId, Set<HostLibrary> wanted) {
      this.pluginId = pluginId;
      this.wanted = wanted;
    }

    @Override
    public void configure(Binder binder) {
      bind(binder, HostLibrary.KUBERNETES, this::client);
      bind(binder, HostLibrary.MICROMETER, () -> ownMeters.get().registry());
    }

    void close() {
      ownMeters.ifMade(opened -> opened.release().run());
    }

    @SuppressWarnings("unchecked") // Each supplier gives its library's main type.
    private void bind(Binder binder, HostLibrary library, Supplier<Object> instance) {
      if (wanted.contains(library)) {
        Class<?> type = mainType(library);
        binder.bind((Key<Object>) Key.get(type)).toProvider(instance::get);
        binder
            .bind((Key<Object>) Key.get(Types.newParameterizedType(Optional.class, type)))
            .toProvider(() -> offered(library).map(unused -> instance.get()));
      }
    }

    /**
     * With no cluster it fails on use rather than on injection, so that the plugin still loads and
     * can describe itself.
     */
    private Object client() {
      return BorrowedClient.of(
          mainType(HostLibrary.KUBERNETES),
          () -> offered(HostLibrary.KUBERNETES).orElseThrow(this::noCluster));
    }

    private RuntimeException noCluster() {
      return ErrorKind.UNAVAILABLE.error(
          "plugin %s needs a Kubernetes cluster, and this process has none: run it under"
              + " davit controller, davit node, or a host that offers its KubernetesClient",
          pluginId);
    }
  }
}

package io.davit.core.internal.loading;

import static io.davit.core.internal.loading.LoadFailures.refused;
import static java.util.Objects.requireNonNull;

import com.google.inject.Binder;
import com.google.inject.Injector;
import com.google.inject.Module;
import com.google.inject.Scopes;
import io.davit.api.StorageException;
import java.lang.reflect.Constructor;
import org.jspecify.annotations.Nullable;
import org.pf4j.ExtensionFactory;
import org.pf4j.Plugin;
import org.pf4j.PluginFactory;
import org.pf4j.PluginWrapper;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has one injector construct a plugin's {@code Plugin-Class}, and then its extension. */
final class GuiceFactory implements PluginFactory, ExtensionFactory {
  private static final Logger LOG = LoggerFactory.getLogger(GuiceFactory.class);

  private final Injectors injectors;
  private Injectors.@Nullable Bindings bindings;
  private @Nullable Injector injector;
  private String moduleAdvice = "";

  GuiceFactory(Injectors injectors) {
    this.injectors = injectors;
  }

  @Override
  public Plugin create(PluginWrapper wrapper) {
    PackageDescriptor descriptor = (PackageDescriptor) wrapper.getDescriptor();
    Class<? extends Plugin> type = pluginClass(wrapper, descriptor);
    moduleAdvice = descriptor.moduleAdvice();
    bindings = injectors.open(wrapper.getPluginId(), descriptor.libraries());
    injector =
        bindings.createInjector(
            binder -> {
              binder.bind(PluginWrapper.class).toProvider(() -> wrapper);
              bindOnce(binder, type);
            },
            descriptor.module().map(name -> module(wrapper, name)).orElse(binder -> {}));
    return LoadFailures.construct(injector, type);
  }

  @Override
  public <T> T create(Class<T> extension) {
    Injector started = requireNonNull(injector, "not started");
    return LoadFailures.advising(moduleAdvice, () -> LoadFailures.construct(started, extension));
  }

  void close() {
    if (bindings != null) {
      bindings.close();
    }
  }

  private static Class<? extends Plugin> pluginClass(
      PluginWrapper wrapper, PackageDescriptor descriptor) {
    try {
      return named(wrapper, "Plugin-Class", descriptor.getPluginClass(), Plugin.class);
    } catch (StorageException e) {
      if (!descriptor.suitsFirstRelease()) {
        throw e;
      }
      // That release ignored the entry, and its plugins need no rebuild.
      LOG.warn("plugin {}: {}; the entry is ignored", wrapper.getPluginId(), e.getMessage());
      return Plugin.class;
    }
  }

  /** A singleton, so that the extension can ask for the instance that was started, or be it. */
  private static <T> void bindOnce(Binder binder, Class<T> type) {
    try {
      // PF4J's older convention, which has no @Inject.
      Constructor<T> withWrapper = type.getConstructor(PluginWrapper.class);
      binder.bind(type).toConstructor(withWrapper).in(Scopes.SINGLETON);
    } catch (NoSuchMethodException e) {
      binder.bind(type).in(Scopes.SINGLETON);
    }
  }

  private static Module module(PluginWrapper wrapper, String name) {
    try {
      Constructor<? extends Module> constructor =
          named(wrapper, PackageDescriptor.MODULE, name, Module.class).getDeclaredConstructor();
      constructor.setAccessible(true);
      return constructor.newInstance();
    } catch (NoSuchMethodException | InstantiationException e) {
      throw refused("its module %s must be a class with a constructor without arguments", name);
    } catch (ReflectiveOperationException e) {
      throw refused("%s", LoadFailures.reason(e));
    }
  }

  private static <T> Class<? extends T> named(
      PluginWrapper wrapper, String entry, String name, Class<T> expected) {
    String key = ((PackageDescriptor) wrapper.getDescriptor()).key(entry);
    Class<?> type = LoadFailures.load(wrapper.getPluginClassLoader(), name, key);
    if (!expected.isAssignableFrom(type)) {
      throw refused("its %s names %s, which is no %s", key, name, expected.getName());
    }
    return type.asSubclass(expected);
  }
}

package io.davit.core;

import com.google.inject.Module;

/**
 * Gives plugins more of the host than the standard services.
 *
 * <pre>{@code
 * GuiceModules.install(builder, binder -> binder.bind(KubernetesClient.class).toInstance(client));
 * GuiceModules.share(builder, KubernetesClient.class.getClassLoader(), "io.fabric8");
 * }</pre>
 */
public final class GuiceModules {
  private GuiceModules() {}

  /** Adds a module to every plugin's injector. Bind instances to share one between plugins. */
  public static DavitBuilder install(DavitBuilder builder, Module module) {
    builder.settings().modules.add(module);
    return builder;
  }

  /** Lets plugins see the host's classes in these packages and below, in place of their own. */
  public static DavitBuilder share(DavitBuilder builder, ClassLoader loader, String... packages) {
    for (String name : packages) {
      builder.settings().sharedPackages.put(name, loader);
    }
    return builder;
  }
}

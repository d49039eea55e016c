package io.davit.core.internal.loading;

import com.google.inject.CreationException;
import com.google.inject.Guice;
import com.google.inject.Injector;
import com.google.inject.Module;
import com.google.inject.Stage;
import com.google.inject.util.Modules;
import io.davit.api.ErrorKind;
import io.davit.core.internal.host.HostLibrary;
import io.davit.core.internal.host.HostModule;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.Settings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the host gives plugins: the packages that they share with it, and the bindings of their
 * injectors. Each plugin has an injector of its own, since a child injector would pin its classes.
 */
final class Injectors {
  private final HostServices host;
  private final List<Module> hostModules;
  private final Map<String, ClassLoader> hostPackages;
  private final HostLibraries libraries;

  Injectors(HostServices host, Settings settings) {
    this.host = host;
    hostModules = settings.modules;
    hostPackages = settings.sharedPackages;
    libraries = new HostLibraries(settings.offers);
  }

  /** Refuses host modules with which no plugin could load. */
  void checkHostModules() {
    try (Bindings bindings = open("any", availableLibraries())) {
      // This stage constructs nothing.
      Guice.createInjector(Stage.TOOL, bindings.modules());
    } catch (CreationException e) {
      throw ErrorKind.INVALID
          .error("the host's Guice modules do not work: %s", LoadFailures.describe(e))
          .withCause(e);
    }
  }

  /** Returns the libraries that the host has, all of which a plugin on its class path sees. */
  Set<HostLibrary> availableLibraries() {
    return libraries.available();
  }

  /** Returns the parent for the class loader of a plugin that opts in to these libraries. */
  ClassLoader sharedPackages(Set<HostLibrary> wanted) {
    Map<String, ClassLoader> owners = new LinkedHashMap<>(hostPackages);
    for (HostLibrary library : wanted) {
      ClassLoader owner = libraries.mainType(library).getClassLoader();
      library.packages().forEach(name -> owners.putIfAbsent(name, owner));
    }
    return new SharedPackages(owners);
  }

  Bindings open(String pluginId, Set<HostLibrary> wanted) {
    return new Bindings(new HostModule(host, pluginId), libraries.lend(pluginId, wanted));
  }

  /** The bindings of one loaded plugin. */
  final class Bindings implements AutoCloseable {
    private final Module services;
    private final HostLibraries.Loan loan;

    private Bindings(Module services, HostLibraries.Loan loan) {
      this.services = services;
      this.loan = loan;
    }

    Injector createInjector(Module... own) {
      return Guice.createInjector(modules(own));
    }

    /** The host's bindings win. */
    private List<Module> modules(Module... own) {
      List<Module> modules = new ArrayList<>(List.of(services, loan));
      modules.addAll(List.of(own));
      return hostModules.isEmpty() ? modules : List.of(Modules.override(modules).with(hostModules));
    }

    @Override
    public void close() {
      loan.close();
    }
  }
}

package io.davit.core.internal.support;

/** What Davit needs in a host that runs on the module path. */
public final class ModulePath {
  private ModulePath() {}

  /**
   * Lets Davit use optional libraries that are on the class path, which a module cannot declare.
   * SSHD must be there, since two of its jars share a package.
   */
  public static void readClassPath() {
    Module davit = ModulePath.class.getModule();
    if (davit.isNamed()) {
      davit.addReads(davit.getClassLoader().getUnnamedModule());
    }
  }
}

package io.davit.core.internal.loading;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.runtime.ObjectMethods;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * JDK 17 keeps a strong reference to the last record class whose {@code equals}, {@code hashCode}
 * or {@code toString} it linked. If that was a plugin's, its class loader stays until another takes
 * its place.
 */
final class RecordLinkage {
  private static final Logger LOG = LoggerFactory.getLogger(RecordLinkage.class);

  private record Placeholder(String text) {}

  private RecordLinkage() {}

  static void forgetLastRecord() {
    MethodHandles.Lookup lookup = MethodHandles.lookup();
    try {
      MethodHandle getter = lookup.findGetter(Placeholder.class, "text", String.class);
      for (String method : List.of("equals", "hashCode", "toString")) {
        ObjectMethods.bootstrap(
            lookup, method, MethodHandle.class, Placeholder.class, "text", getter);
      }
    } catch (Throwable e) {
      LOG.debug("an unloaded plugin may stay in memory a while longer", e);
    }
  }
}

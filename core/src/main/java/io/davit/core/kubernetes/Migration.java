package io.davit.core.kubernetes;

import io.davit.api.ErrorKind;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.migration.KubernetesMigrationApi;
import io.davit.core.internal.migration.MigrationOptions;
import io.davit.core.internal.migration.Migrator;
import java.time.Duration;
import java.util.Collection;
import java.util.Set;

/**
 * Turns a cluster's in-tree GlusterFS volumes into Davit's, in place, and back again. No data is
 * copied or deleted. To finish a run that was interrupted, make a new plan and apply it. The
 * originals and inline keys are saved in {@linkplain KubernetesCluster#withDavitNamespace Davit's
 * namespace}.
 *
 * <pre>{@code
 * try (Migration migration = cluster.migration(Davit.builder().plugins(folder)).open()) {
 *   MigrationReport report = migration.plan().apply();
 * }
 * }</pre>
 */
public final class Migration implements AutoCloseable {
  /** Several of the controller manager's rounds, of which it needs at most one. */
  private static final Duration BINDING_PATIENCE = Duration.ofMinutes(2);

  private final Davit runtime;
  private final Migrator migrator;

  private Migration(Davit runtime, Migrator migrator) {
    this.runtime = runtime;
    this.migrator = migrator;
  }

  /**
   * Looks at the cluster and plans to migrate, changing nothing. A selected name that no volume has
   * is {@link ErrorKind#INVALID}.
   */
  public MigrationPlan plan() {
    return migrator.plan();
  }

  /**
   * Looks at the cluster and plans to restore the saved originals, changing nothing. Unless it is
   * forced, this is {@link ErrorKind#INVALID} on a Kubernetes that could not mount them.
   */
  public MigrationPlan planRollback() {
    return migrator.planRollback();
  }

  /** Closes the runtime that the plans need. The cluster stays open. */
  @Override
  public void close() {
    runtime.close();
  }

  /** Opens a {@link Migration}. By default it selects every volume. */
  public static final class Builder {
    private final KubernetesCluster cluster;
    private final DavitBuilder runtime;
    private final String davitNamespace;
    private final boolean syncPaused;
    private Set<String> namespaces = Set.of();
    private Set<String> classes = Set.of();
    private Set<String> volumes = Set.of();
    private boolean force;
    private boolean keepClasses;

    Builder(
        KubernetesCluster cluster,
        DavitBuilder runtime,
        String davitNamespace,
        boolean syncPaused) {
      this.cluster = cluster;
      this.runtime = runtime;
      this.davitNamespace = davitNamespace;
      this.syncPaused = syncPaused;
    }

    /** Selects only volumes whose claim is in one of these namespaces; none means any. */
    public Builder namespaces(Collection<String> names) {
      namespaces = Set.copyOf(names);
      return this;
    }

    /** Selects only volumes of these classes; none means any. */
    public Builder classes(Collection<String> names) {
      classes = Set.copyOf(names);
      return this;
    }

    /** Selects only the volumes of these names; none means any. */
    public Builder volumes(Collection<String> names) {
      volumes = Set.copyOf(names);
      return this;
    }

    /** Goes on although a node lacks the driver, or a restored volume could not be mounted. */
    public Builder force(boolean value) {
      force = value;
      return this;
    }

    /** Counts the old classes as safe, since the controller takes them over. */
    public Builder keepClasses(boolean value) {
      keepClasses = value;
      return this;
    }

    /** Reads the cluster's identity and starts the runtime. The cluster does not change. */
    public Migration open() {
      MigrationOptions options =
          new MigrationOptions(namespaces, classes, volumes, force, syncPaused, keepClasses);
      KubernetesMigrationApi api = new KubernetesMigrationApi(cluster.client());
      Davit davit = cluster.configure(runtime).namespace(davitNamespace).build();
      return new Migration(
          davit, new Migrator(api, davit, davitNamespace, options, BINDING_PATIENCE));
    }
  }
}

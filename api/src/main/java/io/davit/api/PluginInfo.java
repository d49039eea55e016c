package io.davit.api;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** What a plugin declares about itself. */
public final class PluginInfo {
  private final String id;
  private final String driverName;
  private final String description;
  private final List<String> aliases;
  private final Set<AccessMode> accessModes;
  private final Set<VolumeMode> volumeModes;
  private final Set<FileFeature> cannotKeep;
  private final List<String> programs;
  private final FsGroupPolicy fsGroupPolicy;
  private final boolean seLinuxMount;
  private final boolean nodeLocal;
  private final List<Parameter<?>> parameters;
  private final List<String> unsupportedParameters;
  private final List<VolumeAttribute> attributes;

  private PluginInfo(Builder builder) {
    id = builder.id;
    driverName = builder.driverName;
    description = builder.description;
    aliases = builder.aliases;
    Set<AccessMode> modes = EnumSet.copyOf(builder.accessModes);
    if (modes.contains(AccessMode.READ_WRITE_ONCE)) {
      modes.add(AccessMode.READ_WRITE_ONCE_POD);
    }
    accessModes = Collections.unmodifiableSet(modes);
    volumeModes = Collections.unmodifiableSet(EnumSet.copyOf(builder.volumeModes));
    cannotKeep = Collections.unmodifiableSet(EnumSet.copyOf(builder.cannotKeep));
    programs = builder.programs;
    fsGroupPolicy = builder.fsGroupPolicy;
    seLinuxMount = builder.seLinuxMount;
    nodeLocal = builder.nodeLocal;
    parameters = builder.parameters;
    unsupportedParameters = builder.unsupportedParameters;
    attributes = builder.attributes;
  }

  /** Starts a declaration. The id must equal the jar's {@code Plugin-Id}. */
  public static Builder builder(String id) {
    return new Builder(id);
  }

  public String id() {
    return id;
  }

  /** Returns the name of the CSI driver, which is also the provisioner name for classes. */
  public String driverName() {
    return driverName;
  }

  public String description() {
    return description;
  }

  public List<String> aliases() {
    return aliases;
  }

  public Set<AccessMode> accessModes() {
    return accessModes;
  }

  public Set<VolumeMode> volumeModes() {
    return volumeModes;
  }

  /** Returns what its volumes are known not to keep; see {@link Builder#cannotKeep}. */
  public Set<FileFeature> cannotKeep() {
    return cannotKeep;
  }

  public List<String> programs() {
    return programs;
  }

  public FsGroupPolicy fsGroupPolicy() {
    return fsGroupPolicy;
  }

  public boolean seLinuxMount() {
    return seLinuxMount;
  }

  public boolean isNodeLocal() {
    return nodeLocal;
  }

  public List<Parameter<?>> parameters() {
    return parameters;
  }

  public List<String> unsupportedParameters() {
    return unsupportedParameters;
  }

  public List<VolumeAttribute> attributes() {
    return attributes;
  }

  /** Builds a {@link PluginInfo}. Misuse fails at the call. */
  public static final class Builder {
    private final String id;
    private String driverName;
    private String description = "";
    private List<String> aliases = List.of();
    private Set<AccessMode> accessModes = EnumSet.of(AccessMode.READ_WRITE_ONCE);
    private Set<VolumeMode> volumeModes = EnumSet.of(VolumeMode.FILESYSTEM);
    private final EnumSet<FileFeature> cannotKeep = EnumSet.noneOf(FileFeature.class);
    private List<String> programs = List.of();
    private FsGroupPolicy fsGroupPolicy = FsGroupPolicy.NONE;
    private boolean seLinuxMount;
    private boolean nodeLocal;
    private List<Parameter<?>> parameters = List.of();
    private List<String> unsupportedParameters = List.of();
    private List<VolumeAttribute> attributes = List.of();

    private Builder(String id) {
      if (!id.matches("[a-z]([-a-z0-9]{0,38}[a-z0-9])?")) {
        throw new IllegalArgumentException(
            "a plugin id is a letter and at most 39 more of a-z, 0-9 and inner '-': " + id);
      }
      this.id = id;
      driverName = id + ".davit.io";
    }

    /** Replaces the default, {@code ID.davit.io}. */
    public Builder driverName(String name) {
      if (!name.matches("[a-z][-.a-z0-9]{0,61}[a-z]")) {
        throw new IllegalArgumentException(
            "a driver name is at most 63 of a-z, 0-9, '-' and '.', with a letter at each end: "
                + name);
      }
      driverName = name;
      return this;
    }

    public Builder description(String sentence) {
      description = sentence;
      return this;
    }

    /** Adds further provisioner names that classes may use. */
    public Builder aliases(String... names) {
      aliases = join(aliases, List.of(names));
      return this;
    }

    /** Replaces the default, ReadWriteOnce. */
    public Builder accessModes(AccessMode first, AccessMode... more) {
      accessModes = EnumSet.of(first, more);
      return this;
    }

    /** Replaces the default, Filesystem. */
    public Builder volumeModes(VolumeMode first, VolumeMode... more) {
      volumeModes = EnumSet.of(first, more);
      return this;
    }

    /**
     * Adds what its volumes cannot keep, so that the plan of a move names it. Without this, the
     * move finds out when it has mounted the new volume.
     */
    public Builder cannotKeep(FileFeature... features) {
      cannotKeep.addAll(List.of(features));
      return this;
    }

    /** Adds programs that mounting needs, so that a missing one is reported beforehand. */
    public Builder programs(String... names) {
      programs = join(programs, List.of(names));
      return this;
    }

    /** Replaces the default, {@link FsGroupPolicy#NONE}. */
    public Builder fsGroupPolicy(FsGroupPolicy policy) {
      fsGroupPolicy = policy;
      return this;
    }

    /** Says that volumes can be mounted with an SELinux {@code context} option. */
    public Builder seLinuxMount(boolean supported) {
      seLinuxMount = supported;
      return this;
    }

    /**
     * Says that each volume lives on the machine that made it. In a cluster, Davit then calls the
     * plugin on the volume's node for every step, and keeps the volume's pods there. Those calls
     * come with no Secret.
     */
    public Builder nodeLocal(boolean value) {
      nodeLocal = value;
      return this;
    }

    /** Adds parameters. */
    public Builder parameters(Parameter<?>... declared) {
      return parameters(List.of(declared));
    }

    /** Adds parameters. */
    public Builder parameters(List<Parameter<?>> declared) {
      List<Parameter<?>> all = join(parameters, declared);
      Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
      for (Parameter<?> parameter : all) {
        if (!names.add(parameter.name())) {
          throw new IllegalArgumentException("parameter declared twice: " + parameter.name());
        }
      }
      parameters = all;
      return this;
    }

    /**
     * Adds the names of parameters that the provisioner behind an {@linkplain #aliases alias} has
     * and this plugin lacks. A class that sets one is told so, and not that it has made a typo.
     */
    public Builder unsupportedParameters(String... names) {
      unsupportedParameters = join(unsupportedParameters, List.of(names));
      return this;
    }

    /**
     * Adds the attributes that an administrator may override. Those that a volume has recorded need
     * no declaration, unless they name servers or record a parameter under another name.
     */
    public Builder attributes(List<VolumeAttribute> declared) {
      attributes = join(attributes, declared);
      return this;
    }

    public PluginInfo build() {
      for (Parameter<?> parameter : parameters) {
        if (unsupportedParameters.stream().anyMatch(parameter.name()::equalsIgnoreCase)) {
          throw new IllegalArgumentException(
              "parameter is both declared and unsupported: " + parameter.name());
        }
      }
      return new PluginInfo(this);
    }

    private static <T> List<T> join(List<T> first, List<T> second) {
      return Stream.concat(first.stream(), second.stream()).toList();
    }
  }
}

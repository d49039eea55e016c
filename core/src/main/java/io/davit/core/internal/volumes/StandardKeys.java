package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.internal.Spelling;
import io.davit.core.VolumeSpec;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The {@code csi.storage.k8s.io/} keys of a class, which the runtime reads for every plugin. */
public final class StandardKeys {
  private static final String PREFIX = "csi.storage.k8s.io/";
  private static final String PROVISIONER_IDENTITY = "storage.kubernetes.io/csiProvisionerIdentity";
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{([^}]*)}");
  private static final Pattern ANNOTATION = Pattern.compile("pvc\\.annotations\\['(.+)']");
  private static final List<String> STEPS =
      List.of(
          "provisioner",
          "controller-publish",
          "controller-expand",
          "controller-modify",
          "node-stage",
          "node-publish",
          "node-expand");
  private static final List<String> KNOWN =
      Stream.concat(
              Stream.of(
                  "fstype",
                  "secret-name",
                  "secret-namespace",
                  "pv/name",
                  "pvc/name",
                  "pvc/namespace"),
              STEPS.stream()
                  .flatMap(step -> Stream.of(step + "-secret-name", step + "-secret-namespace")))
          .map(key -> PREFIX + key)
          .toList();

  private final Map<String, String> parameters;
  private final boolean hasAny;

  private StandardKeys(Map<String, String> parameters) {
    this.parameters = parameters;
    hasAny = parameters.keySet().stream().anyMatch(key -> key.startsWith(PREFIX));
  }

  public static StandardKeys of(Map<String, String> parameters) {
    return new StandardKeys(parameters);
  }

  /** Returns the parameters that are the plugin's own. */
  public Map<String, String> others() {
    Map<String, String> others = new TreeMap<>(parameters);
    others.keySet().removeIf(key -> key.startsWith(PREFIX) || key.equals(PROVISIONER_IDENTITY));
    return others;
  }

  /** Returns what is wrong with the standard keys, whatever the claim. */
  public List<String> problems() {
    // The steps that fall back on the default Secret all have its problem.
    Set<String> problems = new LinkedHashSet<>();
    parameters.keySet().stream()
        .filter(key -> key.startsWith(PREFIX) && !KNOWN.contains(key))
        .forEach(key -> problems.add(Spelling.unknown("parameter", key, KNOWN)));
    for (String step : STEPS) {
      try {
        resolve(step, variable -> Optional.of("any"));
      } catch (StorageException e) {
        problems.add(e.getMessage());
      }
    }
    return new ArrayList<>(problems);
  }

  public Optional<String> fsType() {
    return value("fstype");
  }

  /** Returns the claim that a CSI client has named. */
  public Optional<ObjectRef> claim() {
    return value("pvc/namespace")
        .flatMap(namespace -> value("pvc/name").map(name -> ObjectRef.of(namespace, name)));
  }

  public Optional<ObjectRef> secret(
      SecretUse use, VolumeSpec spec, Map<String, String> claimAnnotations) {
    String step =
        switch (use) {
          case PROVISION -> "provisioner";
          case EXPAND -> "controller-expand";
          case ATTACH -> "controller-publish";
          case MOUNT -> "node-stage";
        };
    return secret(step, spec, claimAnnotations);
  }

  /** Returns the Secret for a step such as {@code node-publish}, with its templates filled in. */
  public Optional<ObjectRef> secret(
      String step, VolumeSpec spec, Map<String, String> claimAnnotations) {
    Optional<ObjectRef> claim = spec.claim().or(this::claim);
    return resolve(
        step,
        variable -> {
          Matcher annotation = ANNOTATION.matcher(variable);
          if (annotation.matches()) {
            return Optional.ofNullable(claimAnnotations.get(annotation.group(1)));
          }
          return switch (variable) {
            case "pv.name" -> Optional.of(spec.name());
            case "pvc.name" -> claim.map(ObjectRef::name);
            default -> claim.map(ObjectRef::namespace);
          };
        });
  }

  /** Returns whether the provisioner's Secret differs from volume to volume. */
  public boolean hasProvisionerSecretPerVolume() {
    return templates(stemFor("provisioner")).anyMatch(VARIABLE.asPredicate());
  }

  /** Returns how the two keys for a step's Secret begin: its own, or else the default ones. */
  private String stemFor(String step) {
    String own = step + "-secret";
    return templates(own).findAny().isPresent() ? own : "secret";
  }

  private Stream<String> templates(String stem) {
    return Stream.of("-name", "-namespace").flatMap(part -> value(stem + part).stream());
  }

  private Optional<ObjectRef> resolve(String step, Function<String, Optional<String>> variables) {
    if (!hasAny) {
      return Optional.empty();
    }
    String stem = stemFor(step);
    Optional<String> name = value(stem + "-name");
    Optional<String> namespace = value(stem + "-namespace");
    if (name.isEmpty() && namespace.isEmpty()) {
      return Optional.empty();
    }
    try {
      if (name.isEmpty() || namespace.isEmpty()) {
        throw ErrorKind.INVALID.error("give both or neither");
      }
      if (step.equals("provisioner")) {
        refuseChoiceAmongOthers(name.get(), namespace.get());
      }
      // A tenant chooses a claim's name and annotations, so those never choose the namespace.
      Predicate<String> inNamespace =
          variable -> variable.equals("pv.name") || variable.equals("pvc.namespace");
      Predicate<String> inName =
          inNamespace.or("pvc.name"::equals).or(ANNOTATION.asMatchPredicate());
      return Optional.of(
          ObjectRef.of(
              fill(namespace.get(), inNamespace, variables), fill(name.get(), inName, variables)));
    } catch (StorageException e) {
      throw e.in("parameters " + PREFIX + stem + "-name and -namespace");
    }
  }

  /** With another tenant's provisioner Secret, a claim would make volumes in that one's account. */
  private static void refuseChoiceAmongOthers(String name, String namespace) {
    if (ANNOTATION.matcher(name).find() && !VARIABLE.matcher(namespace).find()) {
      throw ErrorKind.INVALID.error(
          "a claim's annotation could pick any Secret in the namespace %s to provision with: use ${pvc.namespace} as the namespace",
          namespace);
    }
  }

  private static String fill(
      String template, Predicate<String> allowed, Function<String, Optional<String>> variables) {
    return VARIABLE
        .matcher(template)
        .replaceAll(
            match -> {
              if (!allowed.test(match.group(1))) {
                throw ErrorKind.INVALID.error("%s cannot be used there", match.group());
              }
              return Matcher.quoteReplacement(
                  variables
                      .apply(match.group(1))
                      .orElseThrow(
                          () ->
                              ErrorKind.INVALID.error(
                                  "%s has no value for this volume", match.group())));
            });
  }

  private Optional<String> value(String key) {
    return Optional.ofNullable(parameters.get(PREFIX + key)).filter(text -> !text.isEmpty());
  }
}

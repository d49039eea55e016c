package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.host.Host;
import jakarta.inject.Inject;
import java.util.Optional;
import java.util.regex.Pattern;

/** Names Gluster volumes and directories, the same way on every try. */
record VolumeNames(Host host) {
  private static final String DEFAULT_PREFIX = "davit";

  /** Gluster joins the name, a server and a brick's path into one file name of 255 bytes. */
  private static final int MAX_LENGTH = 128;

  private static final int MAX_KEY_LENGTH = 63;
  private static final int UID_LENGTH = 36;
  private static final Pattern DIRECTORY =
      Pattern.compile(DEFAULT_PREFIX + "_\\p{XDigit}{12}_[-a-z0-9]+");

  @Inject
  VolumeNames {}

  static String parsePrefix(String text) {
    if (!text.matches("[a-zA-Z0-9][-.a-zA-Z0-9]{0,49}")) {
      throw ErrorKind.INVALID.error(
          "\"%s\" is not a prefix: use at most 50 letters, digits, '-' and '.', and no '_'", text);
    }
    return text.replace('.', '-');
  }

  /** Returns whether some installation could have given a directory this name. */
  static boolean isClaimDirectory(String name) {
    return DIRECTORY.matcher(name).matches();
  }

  String of(ProvisionRequest request) {
    Optional<String> prefix = request.parameters().find(ClassParameters.NAME_PREFIX);
    if (prefix.isEmpty() || request.claim().isEmpty() || request.claimUid().isEmpty()) {
      return mark(prefix.orElse(DEFAULT_PREFIX)) + Names.safe(request.name(), MAX_KEY_LENGTH);
    }
    ObjectRef claim = request.claim().get();
    String front = prefix.get() + "_" + claim.namespace() + "_" + claim.name().replace('.', '-');
    return front.substring(0, Math.min(front.length(), MAX_LENGTH - UID_LENGTH - 1))
        + "_"
        + Names.safe(request.claimUid().get(), UID_LENGTH);
  }

  /** Returns how the names that such a class gives begin. */
  String start(Parameters parameters) {
    return parameters
        .find(ClassParameters.NAME_PREFIX)
        .map(prefix -> prefix + "_")
        .orElseGet(() -> mark(DEFAULT_PREFIX));
  }

  private String mark(String prefix) {
    return prefix + "_" + host.installationId() + "_";
  }
}

package io.davit.core;

import io.davit.api.DevicePaths;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * How a staged volume fared at one look. Davit implements this interface, which may gain default
 * methods.
 */
public interface MountHealth {
  /**
   * Whether a mount works, and if not, whether mounting it again would help. Later releases may add
   * states.
   */
  enum State {
    UP,
    /** It is slow, or its server is down or refuses it. It may come back by itself. */
    UNAVAILABLE,
    /** It works again only after a {@linkplain Node#repair repair}. */
    DEAD
  }

  /** Returns the id of the plugin that mounted it. */
  String pluginId();

  StagedVolume staged();

  State state();

  /** Returns why it is not {@link State#UP}. */
  Optional<String> problem();

  /** Returns its paths, if its plugin has paths and could tell. */
  Optional<DevicePaths> paths();

  /** Returns what its file system has free, if it is up. {@link Node#usage} tells more. */
  OptionalLong availableBytes();

  /**
   * Returns text that differs from that of any earlier mount which a program still holds. It is
   * empty while nothing is mounted.
   */
  String mountId();
}

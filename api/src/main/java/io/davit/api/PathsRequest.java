package io.davit.api;

import java.nio.file.Path;
import java.util.Map;

/** Asks for the paths of this node's devices. It has no Secret. */
public interface PathsRequest extends Request {
  /** Returns each device, as {@link Mounter#stage} named it, with its volume. */
  Map<Path, Volume> devices();
}

package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What is mounted: a Gluster volume, or a directory on one. The directory may be empty text. */
record GlusterPath(String volume, String directory) {
  static final String ATTRIBUTE = "path";

  private static final Pattern VOLUME = Pattern.compile("\\w[-\\w.]{0,250}");

  /** The mount helper is a shell script that splits and expands its arguments. */
  private static final Pattern SEGMENT =
      Pattern.compile("(?!\\.\\.?$)[-\\p{L}\\p{M}\\p{N}_.+@=~%]{1,255}");

  static GlusterPath of(Volume volume) {
    return parse(volume.requiredAttribute(ATTRIBUTE));
  }

  static GlusterPath parse(String text) {
    List<String> parts = Stream.of(text.split("/")).filter(part -> !part.isEmpty()).toList();
    if (parts.isEmpty()
        || !VOLUME.matcher(parts.get(0)).matches()
        || !parts.stream().allMatch(SEGMENT.asMatchPredicate())) {
      throw ErrorKind.INVALID.error(
          "path \"%s\" is not VOLUME or VOLUME/DIRECTORY: use letters, digits and -_.+@=~%%,"
              + " and no \"..\"",
          text);
    }
    return new GlusterPath(parts.get(0), String.join("/", parts.subList(1, parts.size())));
  }

  static String parseVolumeName(String text) {
    if (!VOLUME.matcher(text).matches()) {
      throw ErrorKind.INVALID.error("\"%s\" is not the name of a Gluster volume", text);
    }
    return text;
  }

  /** Returns the form that the mount helper takes after the server. */
  @Override
  public String toString() {
    return directory.isEmpty() ? volume : "/" + volume + "/" + directory;
  }
}

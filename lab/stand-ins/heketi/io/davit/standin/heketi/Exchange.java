package io.davit.standin.heketi;

/** A request that the stand-in received. The status is 0 if no answer was sent. */
public record Exchange(String method, String path, String body, int status) {
  /** Returns {@code METHOD PATH}. */
  public String line() {
    return method + " " + path;
  }
}

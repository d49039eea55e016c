package io.davit.api;

/** A class whose back end is to be listed. */
public interface ListRequest extends Request {
  Parameters parameters();
}

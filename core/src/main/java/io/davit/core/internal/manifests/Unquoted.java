package io.davit.core.internal.manifests;

import com.fasterxml.jackson.databind.node.TextNode;

/** A scalar as it was typed. Its field decides whether it is text, a number or a boolean. */
final class Unquoted extends TextNode {
  private static final long serialVersionUID = 1L;

  Unquoted(String text) {
    super(text);
  }
}

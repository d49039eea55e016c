package io.davit.plugins.azurefile.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.plugins.azurefile.model.TreeCopier.Entry;
import io.davit.plugins.azurefile.model.TreeCopier.Page;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** Reads a page of a directory. What it does not understand is an error, never a shorter list. */
final class DirectoryListing {
  private DirectoryListing() {}

  static Page parse(byte[] xml) {
    Element root = root(xml);
    List<Entry> entries = new ArrayList<>();
    for (Node at = first(root, "Entries").getFirstChild(); at != null; at = at.getNextSibling()) {
      if (at instanceof Element entry) {
        entries.add(
            entry.getTagName().equals("Directory")
                ? new Entry(name(entry), true, 0)
                : new Entry(
                    name(entry),
                    false,
                    Long.parseLong(first(entry, "Content-Length").getTextContent())));
      }
    }
    return new Page(entries, first(root, "NextMarker").getTextContent());
  }

  private static String name(Element entry) {
    Element element = first(entry, "Name");
    String text = element.getTextContent();
    String name =
        element.getAttribute("Encoded").equals("true") ? URLDecoder.decode(text, UTF_8) : text;
    if (name.matches("\\.{0,2}") || name.contains("/") || name.contains("\\")) {
      throw new IllegalStateException("a name would lead out of its directory");
    }
    return name;
  }

  private static Element first(Element parent, String tag) {
    if (parent.getElementsByTagName(tag).item(0) instanceof Element found) {
      return found;
    }
    throw new IllegalStateException("the listing lacks " + tag);
  }

  private static Element root(byte[] xml) {
    try {
      DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
      factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
      DocumentBuilder parser = factory.newDocumentBuilder();
      // The default one prints to the standard error.
      parser.setErrorHandler(new DefaultHandler());
      return parser.parse(new ByteArrayInputStream(xml)).getDocumentElement();
    } catch (IOException | ParserConfigurationException | SAXException e) {
      throw new IllegalStateException("the listing is not XML", e);
    }
  }
}

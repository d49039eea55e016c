package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.CommandResult;
import java.io.IOException;
import java.io.StringReader;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** What {@code gluster --xml} printed. It exits with 0 on most failures, so only this tells. */
record GlusterXml(Element element) {
  static GlusterXml of(CommandResult result) {
    StorageException noAnswer =
        ErrorKind.UNAVAILABLE
            .error("the gluster command gave no answer (exit code %d)", result.exitCode())
            .withDetail(result.summary());
    // Some commands print plain lines before the document.
    String text = result.stdout().substring(Math.max(0, result.stdout().indexOf("<?xml")));
    try {
      DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
      factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
      factory.setAttribute("jdk.xml.maxElementDepth", "20");
      DocumentBuilder parser = factory.newDocumentBuilder();
      parser.setErrorHandler(new DefaultHandler());
      GlusterXml xml =
          new GlusterXml(
              parser.parse(new InputSource(new StringReader(text))).getDocumentElement());
      if (xml.text("opRet").isEmpty()) {
        throw noAnswer;
      }
      return xml;
    } catch (SAXException | IOException | ParserConfigurationException e) {
      throw noAnswer.withCause(e);
    }
  }

  boolean succeeded() {
    return text("opRet").equals("0");
  }

  String error() {
    return text("opErrstr");
  }

  /** Fails unless the command succeeded. */
  GlusterXml orThrow(String what) {
    if (!succeeded()) {
      throw ErrorKind.FAILED.error("Gluster could not %s", what).withDetail(error());
    }
    return this;
  }

  /** Returns the text of the first element of this name at any depth; empty if there is none. */
  String text(String name) {
    NodeList found = element.getElementsByTagName(name);
    return found.getLength() == 0 ? "" : found.item(0).getTextContent().strip();
  }

  List<GlusterXml> all(String name) {
    NodeList found = element.getElementsByTagName(name);
    return IntStream.range(0, found.getLength())
        .mapToObj(index -> new GlusterXml((Element) found.item(index)))
        .toList();
  }
}

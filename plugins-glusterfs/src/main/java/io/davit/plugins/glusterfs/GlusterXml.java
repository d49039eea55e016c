package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.CommandResult;
import java.io.IOException;
import java.io.StringReader;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
  /** Some commands print plain lines before their document. */
  private static final Pattern DOCUMENT = Pattern.compile("(?s)<\\?xml.*?</cliOutput>");

  /** Returns the answer to the first command. */
  static GlusterXml of(CommandResult result) {
    return parse(documents(result).findFirst().orElse(""), result);
  }

  static Optional<GlusterXml> second(CommandResult result) {
    return documents(result).skip(1).findFirst().map(text -> parse(text, result));
  }

  private static Stream<String> documents(CommandResult result) {
    return DOCUMENT.matcher(result.stdout()).results().map(MatchResult::group);
  }

  private static GlusterXml parse(String text, CommandResult result) {
    StorageException noAnswer =
        ErrorKind.UNAVAILABLE
            .error("the gluster command gave no answer (exit code %d)", result.exitCode())
            .withDetail(result.summary());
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

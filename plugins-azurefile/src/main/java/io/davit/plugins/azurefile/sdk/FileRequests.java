package io.davit.plugins.azurefile.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.azure.core.exception.HttpResponseException;
import com.azure.core.http.HttpHeaderName;
import com.azure.core.http.HttpMethod;
import com.azure.core.http.HttpPipeline;
import com.azure.core.http.HttpRequest;
import com.azure.core.http.HttpResponse;
import com.azure.core.http.policy.AddDatePolicy;
import com.azure.core.util.Context;
import com.azure.storage.common.StorageSharedKeyCredential;
import com.azure.storage.common.policy.StorageSharedKeyCredentialPolicy;
import io.davit.api.Secret;
import io.davit.api.host.Http;
import io.davit.plugins.azurefile.model.Tree;
import java.net.URLEncoder;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Signed requests about one tree. The SDK's file clients do not serve here: their copy leaves out
 * the headers that ask for the source's times and attributes, and their listing reorders a page.
 */
final class FileRequests {
  private static final String VERSION = KeyedShares.VERSION.getVersion();
  private static final Pattern SIGNATURE = Pattern.compile("(?i)(sig(=|%3D))[^&<\\s\"]+");

  private final Tree tree;
  private final StorageSharedKeyCredential credential;
  private final HttpPipeline pipeline;

  FileRequests(Tree tree, Http http) {
    this.tree = tree;
    credential =
        new StorageSharedKeyCredential(tree.access().account(), tree.access().key().reveal());
    pipeline =
        Transport.pipeline(
            tree.access().endpoint(),
            http,
            new AddDatePolicy(),
            new StorageSharedKeyCredentialPolicy(credential));
  }

  /** Hides the signature of any SAS that Azure quotes. */
  static String masked(String text) {
    return SIGNATURE.matcher(text).replaceAll("$1" + Secret.MASK);
  }

  static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  boolean sharesAccountWith(FileRequests other) {
    return tree.access().account().equals(other.tree.access().account())
        && tree.access().endpoint().serves(other.tree.access().endpoint().origin());
  }

  String url(String path, String... query) {
    String encoded = encode(inShare(path)).replace("%2F", "/");
    String all =
        Stream.concat(
                tree.snapshot().map(time -> "sharesnapshot=" + time).stream(), Stream.of(query))
            .collect(Collectors.joining("&"));
    return Tree.join(shareUrl(), encoded) + (all.isEmpty() ? "" : "?" + all);
  }

  /** A share and its snapshots have one set of permissions. */
  String permissionsUrl() {
    return shareUrl() + "?restype=share&comp=filepermission";
  }

  /**
   * Returns a URL with a SAS that lets anyone read this one file. One for the whole share would
   * open other volumes' folders to whoever can see where the copy came from.
   */
  Secret signedUrl(String path, Instant expiry) {
    String until = expiry.truncatedTo(ChronoUnit.SECONDS).toString();
    String file = String.join("/", "/file", tree.access().account(), tree.share(), inShare(path));
    String signature =
        credential.computeHmac256(
            String.join("\n", "r", "", until, file, "", "", "https", VERSION, "", "", "", "", ""));
    return Secret.of(
        url(
            path,
            "sv=" + VERSION,
            "spr=https&sr=f&sp=r",
            "se=" + until,
            "sig=" + encode(signature)));
  }

  HttpResponse send(HttpMethod method, String url, Map<String, String> headers) {
    return send(method, url, headers, new byte[0]);
  }

  /** Throws a refusal as the SDK would, for a {@link Step} to translate. */
  HttpResponse send(HttpMethod method, String url, Map<String, String> headers, byte[] body) {
    HttpRequest request =
        new HttpRequest(method, url)
            .setBody(body)
            .setHeader(HttpHeaderName.fromString("x-ms-version"), VERSION)
            .setHeader(HttpHeaderName.fromString("x-ms-allow-trailing-dot"), "true");
    headers.forEach((name, value) -> request.setHeader(HttpHeaderName.fromString(name), value));
    HttpResponse reply = pipeline.sendSync(request, Context.NONE);
    if (reply.getStatusCode() >= 300) {
      throw new HttpResponseException("refused", reply);
    }
    return reply;
  }

  Step step(String action, String path, boolean changes) {
    return new Step(
        "%s %s in %s %s at the data endpoint %s"
            .formatted(
                action,
                Tree.shown(path),
                tree.snapshot().map(time -> "snapshot " + time + " of share").orElse("share"),
                tree.share(),
                tree.access().endpoint().origin()),
        "account %s refused its key. Its firewall must let this machine in, and it must allow key access"
            .formatted(tree.access().account()),
        changes);
  }

  private String inShare(String path) {
    return Tree.join(tree.folder(), path);
  }

  private String shareUrl() {
    return tree.access().endpoint().origin() + "/" + tree.share();
  }
}

package io.davit.plugins.azurefile.sdk;

import com.azure.core.http.rest.PagedIterable;
import com.azure.core.http.rest.PagedResponse;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Reads listings to their end. */
final class Pages {
  private static final int MOST_ENTRIES = 100_000;

  private Pages() {}

  static <T, R> List<R> readAll(PagedIterable<T> listing, Function<T, R> convert) {
    List<R> all = new ArrayList<>();
    Set<String> links = new HashSet<>();
    for (PagedResponse<T> page : listing.iterableByPage()) {
      page.getValue().forEach(entry -> all.add(convert.apply(entry)));
      if (!links.add(Names.digest(String.valueOf(page.getContinuationToken()), 32))
          || all.size() + links.size() > MOST_ENTRIES) {
        throw ErrorKind.UNAVAILABLE.error("the listing does not end");
      }
    }
    return all;
  }
}

package io.davit.plugins.azurefile.sdk;

import com.azure.core.exception.HttpResponseException;
import com.azure.core.http.HttpHeaderName;
import com.azure.core.management.exception.ManagementException;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.plugins.azurefile.sdk.Refusals.Meaning;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One thing asked of Azure, which turns whatever the SDK throws into an error of the right kind.
 *
 * @param action what is asked, to follow "cannot"
 * @param ifDenied what to do about a refusal of the credentials
 * @param changes whether it changes anything
 * @param sized whether it gives a share's size
 */
record Step(String action, String ifDenied, boolean changes, boolean sized) {
  private static final HttpHeaderName ERROR_CODE = HttpHeaderName.fromString("x-ms-error-code");
  private static final int DETAIL_LENGTH = 2000;

  /** Only these mean "gone". Any other 404 may come from a proxy or a wrong address. */
  private static final Set<String> GONE =
      Set.of(
          "ShareNotFound",
          "ShareSnapshotNotFound",
          "ResourceNotFound",
          "ParentResourceNotFound",
          "StorageAccountNotFound",
          "ResourceGroupNotFound");

  Step(String action, String ifDenied, boolean changes) {
    this(action, ifDenied, changes, false);
  }

  Step withSize() {
    return new Step(action, ifDenied, changes, true);
  }

  <T> T call(Supplier<T> work) {
    try {
      return work.get();
    } catch (RuntimeException e) {
      throw translate(e);
    }
  }

  void run(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      throw translate(e);
    }
  }

  /** Like {@link #call}, but what is gone, or on its way out, gives no result. */
  <T> Optional<T> unlessGone(Supplier<T> work) {
    return unless(code -> GONE.contains(code) || code.equals("ShareBeingDeleted"), work);
  }

  /** Like {@link #call}, but a refusal with this code gives no result. */
  <T> Optional<T> unless(String code, Supplier<T> work) {
    return unless(code::equals, work);
  }

  private <T> Optional<T> unless(Predicate<String> expected, Supplier<T> work) {
    try {
      return Optional.of(work.get());
    } catch (HttpResponseException e) {
      if (expected.test(code(e))) {
        return Optional.empty();
      }
      throw translate(e);
    } catch (RuntimeException e) {
      throw translate(e);
    }
  }

  /** Returns the error of ours that the SDK has wrapped, if it has. */
  static Optional<StorageException> ours(Throwable thrown) {
    return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
        .filter(StorageException.class::isInstance)
        .map(StorageException.class::cast)
        .findFirst();
  }

  private StorageException translate(RuntimeException thrown) {
    if (thrown instanceof HttpResponseException e && e.getResponse().getStatusCode() >= 300) {
      return refusal(
          e.getResponse().getStatusCode(),
          code(e),
          FileRequests.masked(String.valueOf(e.getResponse().getBodyAsBinaryData())));
    }
    // A parser's message can quote the reply, which can hold a key.
    return ours(thrown)
        .orElseGet(
            () ->
                unsure()
                    .error("Azure's reply cannot be read")
                    .withDetail(thrown.getClass().getName()))
        .in("cannot " + action);
  }

  private StorageException refusal(int status, String code, String body) {
    Meaning meaning =
        Refusals.of(status, code, body, sized).orElseGet(() -> byStatus(status, code));
    return meaning
        .kind()
        .error("cannot %s: %s (%s)", action, meaning.text(), (status + " " + code).strip())
        .withDetail(body.substring(0, Math.min(body.length(), DETAIL_LENGTH)));
  }

  private Meaning byStatus(int status, String code) {
    if (GONE.contains(code)) {
      return new Meaning(ErrorKind.NOT_FOUND, "Azure does not find it");
    }
    if (status == 401 || status == 403) {
      return new Meaning(ErrorKind.DENIED, ifDenied);
    }
    if (status >= 500 || status == 408) {
      return new Meaning(unsure(), "Azure failed");
    }
    return code.isEmpty()
        ? new Meaning(unsure(), "the reply is not one of Azure's")
        : new Meaning(ErrorKind.FAILED, "Azure refused");
  }

  private ErrorKind unsure() {
    return changes ? ErrorKind.OUTCOME_UNKNOWN : ErrorKind.UNAVAILABLE;
  }

  /** Returns the reply's error code if it looks like one, since tenants will read it. */
  private static String code(HttpResponseException e) {
    String code =
        e instanceof ManagementException managed && managed.getValue() != null
            ? managed.getValue().getCode()
            : e.getResponse().getHeaderValue(ERROR_CODE);
    return code != null && code.matches("\\w{1,80}") ? code : "";
  }
}

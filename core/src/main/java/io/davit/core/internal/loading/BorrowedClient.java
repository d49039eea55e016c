package io.davit.core.internal.loading;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The host's Kubernetes client as a plugin sees it: the same, but it cannot be closed. Nor can the
 * clients that come from it, as from {@code adapt}, since they share its connections.
 */
final class BorrowedClient implements InvocationHandler {
  private static final String ANY_CLIENT = "io.fabric8.kubernetes.client.Client";

  private final Supplier<Object> client;

  private BorrowedClient(Supplier<Object> client) {
    this.client = client;
  }

  /** The supplier is asked at each use, and may fail then. */
  static Object of(Class<?> type, Supplier<Object> client) {
    return Proxy.newProxyInstance(
        type.getClassLoader(), new Class<?>[] {type}, new BorrowedClient(client));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
      throws Throwable {
    if (method.getDeclaringClass() == Object.class) {
      return switch (method.getName()) {
        case "equals" -> arguments != null && proxy == arguments[0];
        case "hashCode" -> System.identityHashCode(proxy);
        default -> "the host's Kubernetes client";
      };
    }
    if (method.getName().equals("close")) {
      return null;
    }
    Object result;
    try {
      result = method.invoke(client.get(), arguments);
    } catch (InvocationTargetException e) {
      throw requireNonNullElse(e.getCause(), e);
    }
    Class<?> type =
        method.getName().equals("adapt") && arguments != null
            ? (Class<?>) arguments[0]
            : method.getReturnType();
    return result != null && type.isInterface() && isClient(type) ? of(type, () -> result) : result;
  }

  private static boolean isClient(Class<?> type) {
    return type.getName().equals(ANY_CLIENT)
        || Arrays.stream(type.getInterfaces()).anyMatch(BorrowedClient::isClient);
  }
}

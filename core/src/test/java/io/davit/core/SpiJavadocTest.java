package io.davit.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.StoragePlugin;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A plugin's author has only the Javadoc to choose an error's kind by. */
class SpiJavadocTest {
  /** Returns the methods of every capability that a plugin can hand out. */
  static Stream<Method> capabilityMethods() {
    return Stream.of(StoragePlugin.class.getMethods())
        .filter(accessor -> accessor.getReturnType() == Optional.class)
        .map(accessor -> (ParameterizedType) accessor.getGenericReturnType())
        .map(optional -> (Class<?>) optional.getActualTypeArguments()[0])
        .flatMap(capability -> Stream.of(capability.getMethods()))
        .filter(method -> !Modifier.isStatic(method.getModifiers()));
  }

  @ParameterizedTest
  @MethodSource("capabilityMethods")
  void aCapabilitysMethodSaysWhichKindsItMayThrow(Method method) throws IOException {
    assertThat(javadocOf(method))
        .containsPattern("@throws StorageException .*(\\{@link ErrorKind#|of no kind)");
  }

  /** Returns the comment directly above a method, on one line; empty if there is none. */
  private static String javadocOf(Method method) throws IOException {
    String source =
        Files.readString(
            Path.of(System.getProperty("davit.root"), "api/src/main/java")
                .resolve(method.getDeclaringClass().getName().replace('.', '/') + ".java"));
    return Stream.of(source.split("/\\*\\*"))
        .map(commentAndCode -> commentAndCode.split("\\*/", 2))
        .filter(
            parts ->
                parts.length == 2 && parts[1].matches("(?s)[^;{]* " + method.getName() + "\\(.*"))
        .map(parts -> parts[0].replaceAll("[\\s*]+", " "))
        .findFirst()
        .orElse("");
  }
}

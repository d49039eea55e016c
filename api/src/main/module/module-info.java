module io.davit.api {
  requires transitive com.github.benmanes.caffeine;
  requires transitive jakarta.inject;
  requires transitive org.jspecify;
  requires transitive org.pf4j;
  requires transitive org.slf4j;

  exports io.davit.api;
  exports io.davit.api.host;
  exports io.davit.api.internal to
      io.davit.core;
}

module io.davit.core {
  requires transitive io.davit.api;
  requires com.fasterxml.jackson.databind;
  requires java.sql;
  requires org.apache.httpcomponents.core5.httpcore5;

  // An automatic module. Reading one means reading all, such as fabric8 and Micrometer.
  requires transitive com.google.guice;
  // What Guice needs, since an automatic module cannot ask for it.
  requires com.google.common;
  requires java.logging;

  // A host adds these only for the catalog.
  requires static org.snakeyaml.engine;
  requires static org.xerial.sqlitejdbc;

  exports io.davit.core;
  exports io.davit.core.claims;
  exports io.davit.core.kubernetes;
  exports io.davit.core.micrometer;
  exports io.davit.core.moves;
  exports io.davit.core.internal.host to
      io.davit.testkit;
  exports io.davit.core.internal.lifecycle to
      io.davit.testkit;
  exports io.davit.core.internal.support to
      io.davit.testkit;

  opens io.davit.core.internal.local to
      com.google.guice;
}

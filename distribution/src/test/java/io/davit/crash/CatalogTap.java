package io.davit.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.claims.Claims;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/**
 * Turns each write to a catalog into an {@link Effect}: a commit, or a change outside a
 * transaction. The catalog has no hook for this, so its JDBC connection is swapped by reflection.
 */
final class CatalogTap {
  private final Connection real;
  private final Interference interference;
  private boolean inTransaction;
  private String firstChange = "";

  /** Carries a driver's exception through an {@link Effect}. */
  private static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Failure(Throwable cause) {
      super(cause);
    }
  }

  private CatalogTap(Connection real, Interference interference) {
    this.real = real;
    this.interference = interference;
  }

  /** Taps a catalog that has been written to before. */
  static CatalogTap install(Claims claims, Interference interference) {
    assertThat(claims.list()).as("a read, which opens the connection").isNotNull();
    try {
      Object database = read(read(read(claims, "volumes"), "catalog"), "database");
      CatalogTap tap = new CatalogTap((Connection) read(database, "connection"), interference);
      ((Map<?, ?>) read(database, "statements")).clear();
      field(database, "connection").set(database, tap.connection());
      return tap;
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("the catalog's fields have been renamed", e);
    }
  }

  /** Returns each row of every table as {@code TABLE: VALUE|VALUE…}, without secret values. */
  List<String> rows() {
    List<String> rows = new ArrayList<>();
    for (String table : query("SELECT name FROM sqlite_schema WHERE type = 'table'")) {
      query("SELECT * FROM " + table).forEach(row -> rows.add(table + ": " + row));
    }
    return rows;
  }

  private List<String> query(String sql) {
    try (Statement statement = real.createStatement();
        ResultSet results = statement.executeQuery(sql)) {
      List<String> rows = new ArrayList<>();
      while (results.next()) {
        StringJoiner row = new StringJoiner("|");
        for (int column = 1; column <= results.getMetaData().getColumnCount(); column++) {
          if (!results.getMetaData().getColumnName(column).equals("hidden")) {
            row.add(results.getString(column));
          }
        }
        rows.add(row.toString());
      }
      return rows;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private Object connection() {
    return Proxy.newProxyInstance(
        getClass().getClassLoader(),
        new Class<?>[] {Connection.class},
        (proxy, method, arguments) -> {
          try {
            Object result = invoke(real, method, arguments);
            if (method.getName().equals("createStatement")) {
              // Only a rollback is not prepared.
              inTransaction = false;
            }
            return result instanceof PreparedStatement prepared
                ? statement(prepared, (String) arguments[0])
                : result;
          } catch (Failure e) {
            throw e.getCause();
          }
        });
  }

  private Object statement(PreparedStatement prepared, String sql) {
    return Proxy.newProxyInstance(
        getClass().getClassLoader(),
        new Class<?>[] {PreparedStatement.class},
        (proxy, method, arguments) -> {
          Supplier<Object> work = () -> invoke(prepared, method, arguments);
          try {
            return method.getName().startsWith("execute") ? execute(sql, work) : work.get();
          } catch (Failure e) {
            throw e.getCause();
          }
        });
  }

  private Object execute(String sql, Supplier<Object> work) {
    String gist = sql.replaceFirst(" (\\(|SET|WHERE).*", "");
    boolean reads = sql.matches("(SELECT|PRAGMA) .*");
    if (sql.startsWith("BEGIN")) {
      inTransaction = true;
      firstChange = "";
    } else if (sql.equals("COMMIT")) {
      inTransaction = false;
      return firstChange.isEmpty() ? work.get() : write("the commit of " + firstChange, work);
    } else if (inTransaction) {
      firstChange = firstChange.isEmpty() && !reads ? gist : firstChange;
    } else if (reads) {
      interference.reading("a read of the catalog");
    } else {
      return write(gist, work);
    }
    return work.get();
  }

  private Object write(String label, Supplier<Object> work) {
    Supplier<Object> full =
        () -> {
          throw new Failure(new SQLiteException("disk is full", SQLiteErrorCode.SQLITE_FULL));
        };
    return interference.around(new Effect<>(label, work, Map.of(Fault.FULL_DISK, full)));
  }

  private static Object invoke(Object target, Method method, Object[] arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw new Failure(e.getCause());
    } catch (IllegalAccessException e) {
      throw new Failure(e);
    }
  }

  private static Object read(Object owner, String name) throws ReflectiveOperationException {
    return field(owner, name).get(owner);
  }

  private static Field field(Object owner, String name) throws NoSuchFieldException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}

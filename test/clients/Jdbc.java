import java.io.StringReader;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.List;
import org.postgresql.PGConnection;

public class Jdbc {
  static void expect(Object actual, String expected) {
    if (!expected.equals(String.valueOf(actual))) {
      throw new AssertionError("expected " + expected + ", got " + actual);
    }
  }

  static List<String> column(ResultSet rows, String name) throws SQLException {
    List<String> values = new ArrayList<>();
    while (rows.next()) values.add(rows.getString(name));
    return values;
  }

  static String failureOf(Statement statement, String sql) {
    try {
      statement.execute(sql);
      return "none";
    } catch (SQLException failure) {
      return failure.getSQLState();
    }
  }

  static void writeAndRead(Connection db) throws Exception {
    Timestamp moment = Timestamp.valueOf("2001-02-03 04:05:06.789");
    PreparedStatement insert = db.prepareStatement(
        "INSERT INTO items (name, price, seen) VALUES (?, ?, ?)", Statement.RETURN_GENERATED_KEYS);
    expect(insert.getParameterMetaData().getParameterTypeName(2), "numeric");
    for (int i = 1; i <= 8; i++) {
      insert.setString(1, "item " + i);
      insert.setBigDecimal(2, BigDecimal.valueOf(150 * i, 2));
      insert.setTimestamp(3, moment);
      insert.addBatch();
    }
    insert.executeBatch();
    expect(column(insert.getGeneratedKeys(), "id"), "[1, 2, 3, 4, 5, 6, 7, 8]");

    // From the fifth run on, the statement has a name and its values are binary.
    PreparedStatement find = db.prepareStatement("SELECT id, price, seen FROM items WHERE id = ?");
    for (int i = 1; i <= 8; i++) {
      find.setInt(1, i);
      ResultSet row = find.executeQuery();
      row.next();
      expect(row.getBigDecimal(2), BigDecimal.valueOf(150 * i, 2).toString());
      expect(row.getTimestamp(3), moment.toString());
    }
    ResultSetMetaData columns = find.getMetaData();
    expect(List.of(columns.getTableName(1), columns.isAutoIncrement(1), columns.isNullable(1),
        columns.getScale(2)), "[items, true, 0, 2]");
    expect(db.unwrap(PGConnection.class).getCopyAPI()
        .copyIn("COPY sales FROM STDIN CSV", new StringReader("1,2\n2,3\n")), "2");
  }

  static void transact(Connection db) throws SQLException {
    db.setAutoCommit(false);
    db.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
    expect(db.getTransactionIsolation(), "" + Connection.TRANSACTION_SERIALIZABLE);
    Statement reader = db.createStatement();
    Statement writer = db.createStatement();
    reader.setFetchSize(3);
    ResultSet ids = reader.executeQuery("SELECT id FROM items ORDER BY 1");
    Savepoint before = db.setSavepoint();
    expect(failureOf(writer, "INSERT INTO items (id, name) VALUES (1, 'again')"), "23505");
    db.rollback(before);
    expect(writer.executeUpdate("DELETE FROM items WHERE id > 6"), "2");
    expect(column(ids, "id").size(), "8");
    db.commit();
    db.setReadOnly(true);
    expect(failureOf(writer, "DELETE FROM items"), "25006");
    db.rollback();
    writer.setQueryTimeout(1);
    expect(failureOf(writer, "SELECT pg_sleep(1000)"), "57014");
    db.rollback();
  }

  static void browse(DatabaseMetaData about) throws SQLException {
    expect(about.getDatabaseMajorVersion(), "15");
    expect(about.getMaxColumnNameLength(), "63");
    expect(about.getMaxColumnsInIndex() > 0, "true");
    expect(about.getSQLKeywords().contains("ilike"), "true");
    expect(column(about.getCatalogs(), "TABLE_CAT").contains(System.getenv("PGDATABASE")), "true");
    expect(column(about.getSchemas(), "TABLE_SCHEM"), "[information_schema, pg_catalog, public]");
    expect(column(about.getTables(null, null, "%", new String[] {"TABLE"}), "REMARKS"), "[For sale, null]");
    expect(column(about.getColumns(null, "public", "items", "%"), "TYPE_NAME"), "[serial, varchar, numeric, timestamp]");
    expect(column(about.getPrimaryKeys(null, "public", "items"), "COLUMN_NAME"), "[id]");
    expect(column(about.getIndexInfo(null, "public", "sales", false, false), "COLUMN_NAME"), "[amount, item]");
    expect(column(about.getImportedKeys(null, "public", "sales"), "PKCOLUMN_NAME"), "[id]");
    expect(column(about.getExportedKeys(null, "public", "items"), "FKCOLUMN_NAME"), "[item]");
    expect(column(about.getBestRowIdentifier(null, "public", "items", 0, false), "COLUMN_NAME"), "[id]");
    expect(column(about.getTablePrivileges(null, "public", "items"), "PRIVILEGE").contains("SELECT"), "true");
    expect(column(about.getTypeInfo(), "TYPE_NAME").contains("jsonb"), "true");
    expect(column(about.getFunctions(null, null, "md5"), "FUNCTION_NAME").contains("md5"), "true");
    expect(column(about.getProcedures(null, "public", "%"), "PROCEDURE_NAME"), "[]");
    expect(column(about.getUDTs(null, "public", "%", null), "TYPE_NAME"), "[]");
  }

  public static void main(String[] arguments) throws Exception {
    String url = "jdbc:postgresql://" + arguments[0] + "/" + System.getenv("PGDATABASE")
        + "?targetServerType=primary";
    try (Connection db = DriverManager.getConnection(url, System.getenv("PGUSER"), System.getenv("PGPASSWORD"))) {
      db.createStatement().execute("""
          CREATE TABLE items (id serial PRIMARY KEY, name varchar(20), price numeric(8,2), seen timestamp);
          CREATE TABLE sales (item int REFERENCES items, amount int);
          CREATE INDEX by_amount ON sales (amount, item);
          COMMENT ON TABLE items IS 'For sale'""");
      writeAndRead(db);
      browse(db.getMetaData());
      transact(db);
    }
    System.out.println("passed");
  }
}

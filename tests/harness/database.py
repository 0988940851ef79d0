"""Reads a database as any SQLite client would."""
import contextlib
import sqlite3


class Database:
    def __init__(self, path):
        self.path = path

    def rows(self, query, *parameters):
        uri = f"{self.path.as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as connection:
            return connection.execute(query, parameters).fetchall()

    def value(self, query, *parameters):
        """The result of a query that gives one row of one column."""
        [(value,)] = self.rows(query, *parameters)
        return value

    def paths(self):
        """Calls by path ("main;parse"), summed over threads. Paths with no call are left out."""
        return dict(self.rows(
            "SELECT path, sum(calls) FROM call_paths GROUP BY path HAVING sum(calls) > 0"))

    def calls(self):
        """Calls by function name."""
        return dict(self.rows("SELECT name, sum(calls) FROM function_stats GROUP BY name"))

    def anomalies(self):
        """Counts by kind."""
        return dict(self.rows("SELECT kind, sum(count) FROM anomalies GROUP BY kind"))

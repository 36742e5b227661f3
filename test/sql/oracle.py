#!/usr/bin/python3
"""Writes PostgreSQL's answers into SQL scripts. README.md beside this file says how to use it."""

import ctypes
import os
import re
import sys
from pathlib import Path

LIBPQ = ctypes.CDLL("libpq.so.5")
SQLSTATE_FIELD = ord("C")
OWN_ANSWER = "# Not as in PostgreSQL"


def call(function, result_type, handle, *arguments):
    entry = getattr(LIBPQ, function)
    entry.restype = result_type
    value = entry(ctypes.c_void_p(handle) if isinstance(handle, int) else handle, *arguments)
    return value.decode() if isinstance(value, bytes) else value


class Connection:
    def __init__(self, database):
        self.handle = call("PQconnectdb", ctypes.c_void_p, f"dbname={database}".encode())
        if call("PQstatus", ctypes.c_int, self.handle) != 0:
            sys.exit(call("PQerrorMessage", ctypes.c_char_p, self.handle))
        self.run("SET client_min_messages = error; SET TIME ZONE 'UTC'")

    def run(self, sql):
        """The SQLSTATE or None, each column's name and type OID, and the rows."""
        result = call("PQexec", ctypes.c_void_p, self.handle, sql.encode())
        width = range(call("PQnfields", ctypes.c_int, result))
        columns = [(call("PQfname", ctypes.c_char_p, result, i),
                    call("PQftype", ctypes.c_int, result, i)) for i in width]
        rows = [[None if call("PQgetisnull", ctypes.c_int, result, row, i)
                 else call("PQgetvalue", ctypes.c_char_p, result, row, i) for i in width]
                for row in range(call("PQntuples", ctypes.c_int, result))]
        return call("PQresultErrorField", ctypes.c_char_p, result, SQLSTATE_FIELD), columns, rows

    def close(self):
        call("PQfinish", None, self.handle)


def is_ordered(sql):
    depth = 0
    for at, character in enumerate(sql):
        depth += {"(": 1, ")": -1}.get(character, 0)
        if depth == 0 and sql.startswith("ORDER BY", at):
            return True
    return False


def answer(connection, sql, type_names):
    code, columns, rows = connection.run(sql)
    if code or not columns:
        return [f"ERROR {code}"] if code else []
    lines = ["|".join("NULL" if value is None else value for value in row).replace("\n", "\\n")
             or "(empty)" for row in rows]
    head = "|".join(f"{name}:{type_names.get(oid, 'record')}" for name, oid in columns)
    return [head] + (lines if is_ordered(sql) else sorted(lines, key=str.encode))


def rewrite(path, database):
    connection = Connection(database)
    sessions = {"": connection}
    type_names = {int(oid): name[1:] + "[]" if name.startswith("_") else name
                  for oid, name in connection.run("SELECT oid, typname FROM pg_type")[2]}
    records = []
    for record in filter(None, (text.strip("\n") for text in path.read_text().split("\n\n"))):
        question = record.split("\n----")[0]
        sql = "\n".join(line for line in question.split("\n") if not line.startswith("#"))
        if OWN_ANSWER in question:
            records.append(record)
        else:
            session = "".join(re.findall("^# Session .*", question, re.MULTILINE))
            if session not in sessions:
                sessions[session] = Connection(database)
            lines = answer(sessions[session], sql, type_names)
            records.append("\n".join([question] + (["----"] + lines if lines else [])))
    path.write_text("\n\n".join(records) + "\n")
    for each in sessions.values():
        each.close()


def main():
    server = Connection("postgres")
    scratch = f"colonnade_oracle_{os.getpid()}"
    for name in sys.argv[1:]:
        server.run(f"CREATE DATABASE {scratch} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'")
        try:
            rewrite(Path(name), scratch)
        finally:
            server.run(f"DROP DATABASE {scratch} WITH (FORCE)")


if __name__ == "__main__":
    main()

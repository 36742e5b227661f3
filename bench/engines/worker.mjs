// Runs DuckDB or ClickHouse in this process. Each line in is a statement as a JSON string, and each
// line out is {seconds, rows} or {error}. Converting the rows is not timed.
import { createRequire } from 'node:module';
import { performance } from 'node:perf_hooks';
import { argv, stdin, stdout } from 'node:process';
import { createInterface } from 'node:readline';

/** @typedef {(sql: string) => Promise<() => unknown>} Run Gives a function that converts the rows. */

/** @type {Record<string, (path: string, option: string) => Promise<Run>>} */
const engines = {
  async DuckDB(file, threads) {
    const { DuckDBInstance } = await import('@duckdb/node-api');
    const instance = await DuckDBInstance.create(file, { threads, autoinstall_known_extensions: 'false' });
    const connection = await instance.connect();
    return async (sql) => {
      const result = await connection.runAndReadAll(sql);
      return () => result.getRowsJson();
    };
  },

  async ClickHouse(folder, installedIn) {
    const { Session } = createRequire(`${installedIn}/`)('chdb');
    const session = new Session(folder);
    return async (sql) => {
      const text = session.query(sql, 'JSONCompact');
      return () => (text ? JSON.parse(text).data : []);
    };
  },
};

const [name, path, option] = argv.slice(2);
const run = await engines[name](path, option);

/** @param {string} sql */
async function answer(sql) {
  try {
    const start = performance.now();
    const rows = await run(sql);
    return { seconds: (performance.now() - start) / 1000, rows: rows() };
  } catch (error) {
    return { error: String(error) };
  }
}

for await (const line of createInterface({ input: stdin })) {
  stdout.write(JSON.stringify(await answer(JSON.parse(line))) + '\n');
}

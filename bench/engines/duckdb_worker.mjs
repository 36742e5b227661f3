// Runs DuckDB on a file. Each line in is a statement as a JSON string, and each line out is
// {seconds, rows} or {error}. Converting the rows is not timed.
import { performance } from 'node:perf_hooks';
import { argv, stdin, stdout } from 'node:process';
import { createInterface } from 'node:readline';

import { DuckDBInstance } from '@duckdb/node-api';

const [file, threads] = argv.slice(2);
const instance = await DuckDBInstance.create(file, { threads, autoinstall_known_extensions: 'false' });
const connection = await instance.connect();

/** @param {string} sql */
async function run(sql) {
  try {
    const start = performance.now();
    const result = await connection.runAndReadAll(sql);
    const seconds = (performance.now() - start) / 1000;
    return { seconds, rows: result.getRowsJson() };
  } catch (error) {
    return { error: String(error) };
  }
}

for await (const line of createInterface({ input: stdin })) {
  stdout.write(JSON.stringify(await run(JSON.parse(line))) + '\n');
}

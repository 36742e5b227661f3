import { PostgreSQL } from '@codemirror/lang-sql';

const KEYWORDS = new Set(`${PostgreSQL.spec.keywords} ${PostgreSQL.spec.types} true false null`.split(' '));

export function count(value: unknown, noun: string): string {
  return `${Number(value).toLocaleString('en')} ${noun}${Number(value) === 1 ? '' : 's'}`;
}

export function bytes(value: unknown): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];
  const size = Number(value);
  const power = Math.min(Math.floor(Math.log10(Math.max(size, 1)) / 3), units.length - 1);
  return `${(size / 1000 ** power).toFixed(power === 0 ? 0 : 1)}\u00a0${units[power]}`;
}

export function duration(value: unknown): string {
  const ms = Number(value);
  if (ms < 1000) return `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export function cellText(value: unknown): string {
  return typeof value === 'string' ? value : value === null ? 'NULL' : JSON.stringify(value);
}

export function isNumeric(type: string): boolean {
  return /^(smallint|integer|bigint|real|double precision|numeric)[^[]*$/.test(type);
}

export function quoted(name: string): string {
  return /^[a-z_][a-z_0-9]*$/.test(name) && !KEYWORDS.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

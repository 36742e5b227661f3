export interface Column {
  name: string;
  type: string;
}

export interface Answer {
  columns: Column[];
  rows: unknown[][];
  row_count?: number; // Absent, like the rest, if only the first rows were read.
  version?: number;
  elapsed_ms?: number;
  warnings?: string[];
}

export interface Loaded {
  rows_loaded: number;
  rows_rejected: number;
  duplicate: boolean;
  warnings: string[];
  create_table?: string;
  first_rows?: Record<string, unknown>[];
}

interface Problem {
  code: string;
  message: string;
  detail?: string;
  hint?: string;
  position?: number;
}

export class Failure extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

// The password is kept in this page's memory alone.
export const session = { database: 'main', authorization: '', onRefused: (): void => {} };

// It makes sure that what is only meant to be looked at is not written a second time.
export const READ_ONLY = 'SET transaction_read_only = on; ';

const MOST_SHOWN_CHARACTERS = 8_000_000;

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)))}`;
}

function unreachable(): Failure {
  return new Failure({
    code: '08006',
    message: 'The connection to the node failed.',
    hint: 'A write that was under way may or may not have taken effect.',
  });
}

function failureIn(status: number, body: string): Failure {
  if (status === 401) session.onRefused();
  try {
    return new Failure(JSON.parse(body).error);
  } catch {
    return unreachable();
  }
}

// Keeps the digits of a number that a double would change, where the browser can.
function parseExactly<Parsed>(text: string): Parsed {
  const { rawJSON } = JSON as { rawJSON?: (source: string) => unknown };
  if (!rawJSON || !/\d{16}/.test(text.replaceAll('.', ''))) return JSON.parse(text);
  return JSON.parse(text, (_key: string, value: unknown, context?: { source?: string }) =>
    typeof value === 'number' && context?.source && context.source !== String(value)
      ? rawJSON(context.source)
      : value,
  );
}

export async function send(path: string, init: RequestInit = {}): Promise<Response> {
  const headers: HeadersInit = session.authorization ? { Authorization: session.authorization } : {};
  // Without credentials the browser shows no password box of its own.
  const response = await fetch(path, { ...init, headers, credentials: 'omit' }).catch((error) => {
    throw init.signal?.aborted ? error : unreachable();
  });
  if (!response.ok) throw failureIn(response.status, await response.text());
  return response;
}

function sendSql(sql: string, options: object, signal?: AbortSignal): Promise<Response> {
  const body = JSON.stringify({ sql, database: session.database, ...options });
  return send('/v1/sql', { method: 'POST', body, signal });
}

// The whole rows at the beginning of an answer.
function firstRows(text: string): Answer {
  let depth = 0;
  let end = 0;
  for (const token of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*("|\\?$)|[[\]{}]/g)) {
    if (token[0] === '[' || token[0] === '{') ++depth;
    if (token[0] === ']' || token[0] === '}') --depth;
    if (depth === 2 && (token[0] === ']' || token[0] === '[')) end = token.index + 1;
  }
  return parseExactly(`${text.slice(0, end)}]}`);
}

// A result that is too large to show is cut short, which cancels its statement.
export async function query(sql: string, options: object = {}, signal?: AbortSignal): Promise<Answer> {
  const response = await sendSql(sql, { bigint_as_string: true, ...options }, signal);
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  try {
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      text += piece.value;
      if (text.length < MOST_SHOWN_CHARACTERS) continue;
      await reader.cancel();
      return firstRows(text);
    }
  } catch (error) {
    // A late error ends the body, and then breaks the transfer.
    throw signal?.aborted ? error : text.endsWith('}}\n') ? failureIn(200, text) : unreachable();
  }
  return parseExactly(text);
}

export async function records(sql: string, options: object = {}): Promise<Record<string, string>[]> {
  const { columns, rows } = await query(sql, options);
  const text = (value: unknown): string => (value === null ? '' : typeof value === 'string' ? value : JSON.stringify(value));
  return rows.map((row) => Object.fromEntries(columns.map(({ name }, i) => [name, text(row[i])])));
}

export async function exported(sql: string, format: string): Promise<Blob> {
  const options = format === 'csv' ? { format, escape_formulas: true } : { format };
  const response = await sendSql(READ_ONLY + sql, options);
  return response.blob().catch(() => Promise.reject(unreachable()));
}

// Unlike fetch, XMLHttpRequest tells how far an upload is.
export function load(
  table: string,
  files: File[],
  options: Record<string, string>,
  onProgress: (share: number) => void,
  signal: AbortSignal,
): Promise<Loaded> {
  const form = new FormData();
  for (const file of files) form.append('file', file);
  const keys = new URLSearchParams({ database: session.database, ...options });
  const request = new XMLHttpRequest();
  request.open('POST', `/v1/load/${encodeURIComponent(table)}?${keys}`);
  if (session.authorization) request.setRequestHeader('Authorization', session.authorization);
  request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
  signal.onabort = () => request.abort();
  return new Promise((resolve, reject) => {
    request.onabort = () => reject(signal.reason);
    request.onerror = () => reject(unreachable());
    request.onload = () =>
      request.status === 200
        ? resolve(parseExactly(request.responseText))
        : reject(failureIn(request.status, request.responseText));
    request.send(files.length === 1 ? files[0] : form);
  });
}

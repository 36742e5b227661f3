import { load, type Loaded } from './api';
import { box, button, element, fill, labelled } from './dom';
import { bytes, count, quoted } from './format';
import { grid } from './grid';
import { errorBox, warningsBox } from './notices';

// Larger files are previewed by their first lines.
const PREVIEW_BYTES = 4 << 20;

function tableFor(fileName: string): string {
  const name = fileName.split('.')[0].toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '_').replace(/^_|_$/g, '');
  return name || 'loaded';
}

async function sampleOf(file: File): Promise<File> {
  if (file.size <= PREVIEW_BYTES || !/\.(csv|tsv|txt|jsonl|ndjson)$/i.test(file.name)) return file;
  const head = new Uint8Array(await file.slice(0, PREVIEW_BYTES).arrayBuffer());
  // A line end between quotes ends no record.
  let end = 0;
  let isQuoted = false;
  const hasQuoting = !/json/i.test(file.name);
  head.forEach((byte, at) => {
    if (byte === 34 && hasQuoting) isQuoted = !isQuoted;
    if (byte === 10 && !isQuoted) end = at + 1;
  });
  return end === 0 || head.includes(0) ? file : new File([head.subarray(0, end)], file.name);
}

export class LoadView {
  private files: File[] = [];
  private label = '';
  private running?: AbortController;
  private readonly picker = element('input', { type: 'file', multiple: true, onchange: () => this.take(this.picker.files) });
  private readonly table = element('input', { required: true, onchange: () => void this.preview() });
  private readonly options = element('input', { placeholder: 'date_order=dmy&max_errors=10', onchange: () => void this.preview() });
  private readonly start = button('Load', () => void this.load(), 'primary');
  private readonly chosen = element('strong');
  private readonly settings = box('bar', this.chosen, labelled('Into table', this.table), labelled('Options', this.options), this.start);
  private readonly output = box('output');
  readonly element = box(
    'load',
    element('label', { className: 'drop' }, element('strong', {}, 'Drop files here, or choose them'),
      'CSV, TSV, JSON or Parquet, also compressed with gzip or zstd. A missing table is created.', this.picker),
    this.settings,
    this.output,
  );

  constructor(private readonly onQuery: (sql: string) => void) {
    this.settings.hidden = true;
  }

  take(files: FileList | null): void {
    if (!files?.length || (this.running && this.start.disabled)) return;
    this.files = [...files];
    // Or else choosing the same file again, once it is mended, would do nothing.
    this.picker.value = '';
    this.chosen.textContent = this.files.length === 1 ? this.files[0].name : count(this.files.length, 'file');
    this.table.value = tableFor(this.files[0].name);
    this.settings.hidden = false;
    void this.preview();
  }

  private sqlName(): string {
    return this.table.value.split('.').map(quoted).join('.');
  }

  private async send(what: string, files: File[], keys: Record<string, string>): Promise<Loaded | undefined> {
    this.running?.abort();
    const running = (this.running = new AbortController());
    const progress = element('progress', { value: 0, ariaLabel: what });
    const size = bytes(files.reduce((sum, file) => sum + file.size, 0));
    fill(this.output, box('bar', `${what} ${size}`, progress, button('Stop', () => running.abort())));
    const options = { create: 'true', ...Object.fromEntries(new URLSearchParams(this.options.value)), ...keys };
    // The node may work on after the last byte, for a time that nobody knows.
    const onProgress = (share: number): void => void (share < 1 ? (progress.value = share) : progress.removeAttribute('value'));
    try {
      return await load(this.sqlName(), files, options, onProgress, running.signal);
    } catch (error) {
      if (this.running === running) fill(this.output, errorBox(error));
    } finally {
      if (this.running === running) this.running = undefined;
    }
  }

  private async preview(): Promise<void> {
    if (this.start.disabled) return;
    // Pressing Load again after a broken connection then loads the files once.
    this.label = `console-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}`;
    const sample = await sampleOf(this.files[0]);
    if (this.start.disabled) return;
    const loaded = await this.send('Reading', [sample], { dry_run: 'true' });
    if (!loaded) return;
    const rows = loaded.first_rows ?? [];
    const columns = Object.keys(rows[0] ?? {}).map((name) => ({ name, type: '' }));
    const isWhole = sample === this.files[0] && this.files.length === 1;
    const summary = isWhole ? `${count(loaded.rows_loaded, 'row')} can be loaded.` : 'This is the beginning. Later rows may widen the types.';
    fill(
      this.output,
      box('bar', element('span', { className: 'summary', role: 'status' }, `${summary} Nothing is written yet.`)),
      loaded.create_table ? element('pre', {}, loaded.create_table) : element('p', {}, 'The table exists, and these rows will be added to it.'),
      warningsBox(loaded.warnings),
      box('picture', grid(columns, rows.map((row) => Object.values(row)))),
    );
  }

  private async load(): Promise<void> {
    if (!this.table.reportValidity()) return;
    this.start.disabled = true;
    const table = this.sqlName();
    const loaded = await this.send('Loading', this.files, { label: this.label });
    this.start.disabled = false;
    if (!loaded) return;
    const rejected = loaded.rows_rejected > 0 ? `, and rejected ${count(loaded.rows_rejected, 'row')}` : '';
    const verb = loaded.duplicate ? 'Nothing new is written. An earlier attempt loaded' : 'Loaded';
    const summary = element('span', { role: 'status' }, `${verb} ${count(loaded.rows_loaded, 'row')} into ${this.table.value}${rejected}.`);
    const show = button('Show rows', () => this.onQuery(`SELECT * FROM ${table} LIMIT 100`), 'link');
    fill(this.output, box('bar', summary, show), warningsBox(loaded.warnings));
  }
}

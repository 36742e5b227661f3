import { type Answer, exported, Failure, query, READ_ONLY } from './api';
import { chart } from './chart';
import { box, button, choice, element, emptyState, fill } from './dom';
import { Editor } from './editor';
import { count, duration } from './format';
import { grid } from './grid';
import { errorBox, warningsBox } from './notices';
import { planPicture, type Step } from './plan';
import { SchemaBrowser } from './schema';
import { recall, remember } from './stored';

const KEPT_STATEMENTS = 100;

// By the ending of the file's name.
const FORMATS: Record<string, string> = { csv: 'csv', json: 'json_array', parquet: 'parquet' };

function summaryOf({ columns, rows, row_count, elapsed_ms, version }: Answer): string {
  if (row_count === undefined) {
    return `The first ${count(rows.length, 'row')}. The statement was then stopped; a download has all.`;
  }
  const what = columns.length > 0 ? count(row_count, 'row') : row_count > 0 ? `${count(row_count, 'row')} changed` : 'Done';
  return `${what} in ${duration(elapsed_ms)}, at version ${version}`;
}

export class QueryView {
  private readonly editor = new Editor(() => void this.run());
  private readonly schema = new SchemaBrowser(this.editor, (sql) => this.open(sql));
  private readonly stop = button('Stop', () => this.running?.abort());
  private readonly output = box('output', emptyState('Results appear here.'));
  readonly element = box(
    'query',
    this.schema.element,
    element(
      'section',
      {},
      this.editor.element,
      box(
        'bar',
        button('Run', () => void this.run(), 'primary'),
        button('Plan', () => void this.explain('')),
        button('Profile', () => void this.explain('ANALYZE, ')),
        button('History', () => this.showHistory()),
        this.stop,
      ),
      this.output,
    ),
  );
  private running?: AbortController;

  constructor() {
    this.stop.hidden = true;
  }

  enter(): void {
    void this.schema.refresh();
    this.editor.focus();
  }

  open(sql: string): void {
    this.editor.replace(sql);
    void this.run();
  }

  // Shows the error, and puts the cursor on its place, if it fails.
  private async send(prefix: string): Promise<{ sql: string; answer: Answer } | undefined> {
    const { text, from } = this.editor.statement();
    if (this.running || text.trim() === '') return;
    this.running = new AbortController();
    this.stop.hidden = false;
    fill(this.output, element('p', { className: 'empty', role: 'status' }, 'Running…'));
    try {
      return { sql: text, answer: await query(prefix + text, {}, this.running.signal) };
    } catch (error) {
      fill(this.output, errorBox(error));
      const position = error instanceof Failure ? (error.problem.position ?? 0) - prefix.length : 0;
      if (position > 0) this.editor.pointAt(from + [...text].slice(0, position - 1).join('').length);
    } finally {
      this.running = undefined;
      this.stop.hidden = true;
    }
  }

  private async run(): Promise<void> {
    const { text } = this.editor.statement();
    if (text.trim() !== '' && !/password|secret|webhook/i.test(text)) {
      const earlier = recall<string[]>('history', []).filter((sql) => sql !== text);
      remember('history', [text, ...earlier].slice(0, KEPT_STATEMENTS));
    }
    const sent = await this.send('');
    if (!sent) return;
    this.showAnswer(sent.sql, sent.answer);
    if (/\b(create|drop|undrop|alter|into|restore)\b/i.test(text)) void this.schema.refresh();
  }

  private async explain(analyze: string): Promise<void> {
    const sent = await this.send(`${analyze && READ_ONLY}EXPLAIN (${analyze}FORMAT JSON) `);
    if (!sent) return;
    const roots = sent.answer.rows[0]?.[0];
    fill(this.output, Array.isArray(roots) ? planPicture(roots as { Plan: Step }[]) : emptyState('Select one statement.'));
  }

  private showAnswer(sql: string, answer: Answer): void {
    const summary = element('span', { className: 'summary', role: 'status' }, summaryOf(answer));
    if (answer.columns.length === 0) return fill(this.output, box('bar', summary), warningsBox(answer.warnings));
    const picture = box('picture');
    const views = { Table: () => grid(answer.columns, answer.rows), Chart: () => chart(answer) };
    const tabs = Object.entries(views).map(([name, make]) =>
      button(name, () => {
        for (const tab of tabs) tab.ariaPressed = String(tab.textContent === name);
        fill(picture, make());
      }),
    );
    const format = choice(Object.keys(FORMATS), () => {});
    format.ariaLabel = 'Format';
    const download = button('Download', () => {
      download.disabled = true;
      exported(sql, FORMATS[format.value])
        .then((blob) => {
          const href = URL.createObjectURL(blob);
          element('a', { href, download: `result.${format.value}` }).click();
          setTimeout(() => URL.revokeObjectURL(href), 60_000);
        })
        .catch((error) => fill(picture, errorBox(error)))
        .finally(() => (download.disabled = false));
    });
    fill(this.output, box('bar', ...tabs, summary, box('bar', format, download)), warningsBox(answer.warnings), picture);
    tabs[0].click();
  }

  private showHistory(): void {
    const statements = recall<string[]>('history', []);
    if (statements.length === 0) return fill(this.output, emptyState('Statements that you run are kept here, in this browser.'));
    const forget = (): void => {
      remember('history', []);
      this.showHistory();
    };
    const entries = statements.map((sql) => button(sql, () => this.editor.replace(sql), 'statement'));
    fill(this.output, box('history', ...entries, button('Forget all', forget, 'link')));
  }
}

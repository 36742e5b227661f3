import type { Column } from './api';
import { element, fill } from './dom';
import { cellText, isNumeric } from './format';

const ROW_PIXELS = 26;
const SPARE_ROWS = 12;
const MOST_CELL_CHARACTERS = 2000;

// A table that has only the rows in view, so that any number scroll alike.
export function grid(columns: Column[], rows: unknown[][]): HTMLElement {
  const sample = rows.slice(0, 200);
  const widths = columns.map(({ name, type }, i) =>
    Math.min(60, 3 + Math.max(name.length, type.length * 0.8, ...sample.map((row) => cellText(row[i]).length))),
  );
  const kinds = columns.map(({ type }) => (isNumeric(type) ? 'number' : ''));
  const line = (cells: HTMLElement[], index: number): HTMLElement =>
    element('div', { className: 'line', role: 'row', ariaRowIndex: String(index) }, ...cells);
  const cell = (value: unknown, i: number): HTMLElement => {
    const text = cellText(value).slice(0, MOST_CELL_CHARACTERS);
    return element('span', { role: 'cell', className: value === null ? `${kinds[i]} null` : kinds[i], title: text }, text);
  };

  const headings = columns.map(({ name, type }, i) =>
    element('span', { role: 'columnheader', className: kinds[i], title: name }, name, element('small', {}, type)),
  );
  const body = element('div', { className: 'lines', role: 'rowgroup' });
  const table = element(
    'div',
    { className: 'grid', role: 'table', tabIndex: 0, ariaLabel: 'Result', ariaRowCount: String(rows.length + 1) },
    line(headings, 1),
    body,
  );
  table.style.setProperty('--columns', widths.map((width) => `${width}ch`).join(' '));
  body.style.height = `${rows.length * ROW_PIXELS}px`;

  const show = (): void => {
    const first = Math.max(0, Math.floor(table.scrollTop / ROW_PIXELS) - SPARE_ROWS);
    const shown = rows.slice(first, first + table.clientHeight / ROW_PIXELS + 2 * SPARE_ROWS);
    body.style.paddingTop = `${first * ROW_PIXELS}px`;
    fill(body, ...shown.map((row, i) => line(row.map(cell), first + i + 2)));
  };
  table.onscroll = show;
  new ResizeObserver(show).observe(table);
  show();
  return table;
}

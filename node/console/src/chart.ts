import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';

import type { Answer } from './api';
import { box, choice, emptyState, fill, labelled } from './dom';
import { cellText, isNumeric } from './format';

const COLOURS = ['#3b7ddd', '#e08a1e', '#2da56a', '#b45ad1', '#d9534f', '#1aa6b7'];
const MOST_CATEGORIES = 200;

// That of the one chart on the page.
let themeObserver: MutationObserver | undefined;

function numberOf(value: unknown): number | null {
  const number = value === null ? NaN : Number(cellText(value));
  return Number.isFinite(number) ? number : null;
}

// A time without a zone is drawn as it is written.
function secondsOf(value: unknown): number | null {
  const text = cellText(value).replace(' ', 'T').replace(/(T.*[+-]\d\d)$/, '$1:00');
  const ms = Date.parse(/T[^+-]*$/.test(text) ? `${text}Z` : text);
  return Number.isNaN(ms) ? null : ms / 1000;
}

function draw(target: HTMLElement, { columns, rows }: Answer, x: number, kind: string): uPlot {
  const isTime = /^(date|timestamp)[^[]*$/.test(columns[x].type);
  const isCategory = !isTime && !isNumeric(columns[x].type);
  const placeOf = isTime ? secondsOf : numberOf;
  const points = (isCategory ? rows.slice(0, MOST_CATEGORIES) : rows)
    .map((row, i) => ({ row, at: isCategory ? i : placeOf(row[x]) }))
    .filter((point): point is { row: unknown[]; at: number } => point.at !== null)
    .sort((a, b) => a.at - b.at);
  const ys = columns.flatMap(({ type }, i) => (i !== x && isNumeric(type) ? [i] : [])).slice(0, COLOURS.length);
  const category = (at: number | null): string => (at !== null && rows[at] ? cellText(rows[at][x]).slice(0, 18) : '');

  const colour = (name: string) => (): string => getComputedStyle(target).getPropertyValue(name);
  const lines = { stroke: colour('--line'), width: 1 };
  const longest = isCategory ? Math.max(...points.map(({ at }) => category(at).length)) : 0;
  const axis = { stroke: colour('--faint'), grid: lines, ticks: lines };
  const series = ys.map((y, i): uPlot.Series => {
    const common = { label: columns[y].name, stroke: COLOURS[i], width: 2 };
    if (kind === 'Points') return { ...common, paths: () => null, points: { show: true, size: 5, fill: COLOURS[i] } };
    if (kind === 'Lines') return common;
    // The bars of one row stand side by side.
    const gap = points.length < 2 ? 1 : points.slice(1).reduce((least, { at }, j) => Math.min(least, at - points[j].at || least), Infinity);
    const width = (0.8 * gap) / ys.length;
    const disp: uPlot.Series.BarsPathBuilderDisplay = {
      x0: { unit: 1, values: () => points.map(({ at }) => at - 0.4 * gap + i * width) },
      size: { unit: 1, values: () => points.map(() => width) },
    };
    return { ...common, width: 0, fill: COLOURS[i], points: { show: false }, paths: uPlot.paths.bars!({ disp }) };
  });
  const padded = (_plot: uPlot, least: number, most: number): uPlot.Range.MinMax => {
    const margin = kind === 'Bars' || isCategory ? (0.6 * (most - least || 1)) / Math.max(1, points.length - 1) : 0;
    return [least - margin, most + margin];
  };
  const options: uPlot.Options = {
    width: target.clientWidth,
    height: target.clientHeight - 40,
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), 'Etc/UTC'),
    scales: {
      x: { time: isTime, range: padded },
      y: kind === 'Bars' ? { range: (_plot, least, most) => uPlot.rangeNum(Math.min(0, least), Math.max(0, most), 0.1, true) } : {},
    },
    axes: [
      isCategory ? { ...axis, grid: { show: false }, space: 8 + 7 * longest, incrs: [1, 2, 5, 10, 20, 50], values: (_plot, splits) => splits.map(category) } : axis,
      { ...axis, size: (_plot, labels) => 20 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length)) },
    ],
    series: [{ label: columns[x].name, ...(isCategory && { value: (_plot: uPlot, at: number) => category(at) }) }, ...series],
  };
  const data: uPlot.AlignedData = [points.map(({ at }) => at), ...ys.map((y) => points.map(({ row }) => numberOf(row[y])))];
  return new uPlot(options, data, target);
}

// One column goes along the bottom, and each other numeric one is a series.
export function chart(answer: Answer): HTMLElement {
  const { columns, rows } = answer;
  const target = box('plot');
  let plot: uPlot | undefined;
  const redraw = (): void => {
    plot?.destroy();
    plot = undefined;
    const x = along.selectedIndex;
    if (rows.length === 0 || !columns.some(({ type }, i) => i !== x && isNumeric(type))) {
      return fill(target, emptyState('A chart needs rows, with a column to go along the bottom and another of numbers.'));
    }
    fill(target);
    if (target.clientWidth > 0) plot = draw(target, answer, x, kind.value);
  };
  const along = choice(columns.map(({ name }) => name), redraw);
  const kind = choice(['Bars', 'Lines', 'Points'], redraw);
  if (rows.length > 60 && /^(date|timestamp)/.test(columns[0].type)) kind.value = 'Lines';
  new ResizeObserver(redraw).observe(target);
  // A canvas does not follow the theme by itself.
  themeObserver?.disconnect();
  themeObserver = new MutationObserver(redraw);
  themeObserver.observe(document.documentElement, { attributeFilter: ['data-theme'] });
  const limit = rows.length > MOST_CATEGORIES && emptyState(`Along a column of text, the first ${MOST_CATEGORIES} rows are drawn.`);
  return box('chart', box('bar', labelled('Along', along), labelled('As', kind), limit), target);
}

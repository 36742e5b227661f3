import { box, element } from './dom';
import { bytes, count, duration } from './format';

// As EXPLAIN (FORMAT JSON) gives it.
export interface Step {
  'Node Type': string;
  'Plan Rows'?: number;
  'Actual Rows'?: number;
  'Actual Bytes'?: number;
  'Actual Time'?: number;
  Plans?: Step[];
}

function timeUnder(step: Step): number {
  return (step.Plans ?? []).reduce((sum, input) => sum + timeUnder(input), step['Actual Time'] ?? 0);
}

function branch(step: Step, total: number): HTMLElement {
  const { 'Plan Rows': expected, 'Actual Rows': rows, 'Actual Bytes': size, 'Actual Time': time } = step;
  const [operator] = /^\S*( (join|aggregate)\b)?/.exec(step['Node Type'])!;
  const facts = [
    rows !== undefined && count(rows, 'row'),
    expected !== undefined && `${rows === undefined ? count(expected, 'row') : Number(expected).toLocaleString('en')} expected`,
    size !== undefined && bytes(size),
    time !== undefined && duration(time),
  ];
  const card = box(
    'step',
    element('span', {}, element('strong', {}, operator), step['Node Type'].slice(operator.length)),
    element('small', {}, facts.filter(Boolean).join(' · ')),
    time !== undefined && element('progress', { value: time, max: total || 1, ariaLabel: 'Share of the time' }),
  );
  const inputs = step.Plans?.map((input) => branch(input, total));
  return element('li', {}, card, inputs && element('ul', {}, ...inputs));
}

// Rows flow upwards. A bar is the step's share of the time of all.
export function planPicture(roots: { Plan: Step }[]): HTMLElement {
  const total = roots.reduce((sum, { Plan }) => sum + timeUnder(Plan), 0);
  const trees = roots.map(({ Plan }) => element('ul', {}, branch(Plan, total)));
  return element('div', { className: 'plan', tabIndex: 0 }, ...trees);
}

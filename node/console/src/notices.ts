import { Failure } from './api';
import { box, element } from './dom';

export function errorBox(error: unknown): HTMLElement {
  if (error instanceof DOMException && error.name === 'AbortError') {
    return element('p', { className: 'empty', role: 'status' }, 'Stopped.');
  }
  const problem = error instanceof Failure ? error.problem : undefined;
  return element(
    'div',
    { className: 'error', role: 'alert' },
    element('strong', {}, problem?.message ?? String(error)),
    problem?.detail && element('p', {}, problem.detail),
    problem?.hint && element('p', {}, problem.hint),
    problem && element('small', {}, `SQLSTATE ${problem.code}`),
  );
}

export function warningsBox(warnings: string[] = []): HTMLElement | null {
  return warnings.length === 0 ? null : box('warnings', ...warnings.map((text) => element('p', {}, text)));
}

// The only way that elements are made. A string child is always text, never markup.
export type Child = Node | string | null | undefined | false;

type Settable<Element> = Partial<Omit<Element, 'style' | 'children' | 'innerHTML' | 'outerHTML'>>;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Settable<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  fill(made, ...children);
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function box(className: string, ...children: Child[]): HTMLDivElement {
  return element('div', { className }, ...children);
}

export function button(text: string, onclick: () => void, className = ''): HTMLButtonElement {
  return element('button', { type: 'button', className, onclick }, text);
}

export function labelled(text: string, control: HTMLElement): HTMLLabelElement {
  return element('label', {}, text, control);
}

export function choice(options: string[], onchange: () => void): HTMLSelectElement {
  return element('select', { onchange }, ...options.map((text) => element('option', { value: text }, text)));
}

export function emptyState(text: string): HTMLElement {
  return element('p', { className: 'empty' }, text);
}

export function smallTable(headings: string[], rows: Child[][]): HTMLElement {
  const head = element('tr', {}, ...headings.map((text) => element('th', { scope: 'col' }, text)));
  const body = rows.map((row) => element('tr', {}, ...row.map((cell) => element('td', {}, cell))));
  return box('scrolls', element('table', {}, element('thead', {}, head), element('tbody', {}, ...body)));
}

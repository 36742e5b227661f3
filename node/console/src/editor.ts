import { acceptCompletion, autocompletion, closeBrackets, type CompletionSource, ifNotIn } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { PostgreSQL, sql } from '@codemirror/lang-sql';
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { Compartment } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { tags } from '@lezer/highlight';

import { box } from './dom';
import { quoted } from './format';

export interface Relation {
  schema: string;
  name: string;
  columns: { name: string; type: string }[];
}

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--accent)', fontWeight: '600' },
  { tag: [tags.string, tags.special(tags.string)], color: 'var(--good)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
  { tag: [tags.typeName, tags.standard(tags.name)], color: 'var(--violet)' },
  { tag: tags.comment, color: 'var(--faint)', fontStyle: 'italic' },
]);

const theme = EditorView.theme({
  '&': { height: '100%', fontSize: '14px' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)' },
  '.cm-content': { caretColor: 'var(--text)' },
  '.cm-gutters': { background: 'transparent', color: 'var(--faint)', border: 'none' },
  '.cm-tooltip': { background: 'var(--panel)', border: '1px solid var(--line)' },
  '.cm-placeholder': { color: 'var(--faint)' },
});

// The SQL package offers a column only after its table's name and a dot.
function columnsOfNamedTables(relations: Relation[]): CompletionSource {
  return ifNotIn(['String', 'LineComment', 'BlockComment', 'QuotedIdentifier'], (context) => {
    const word = context.matchBefore(/[\w.]*/)!;
    if (word.text.includes('.') || (word.text === '' && !context.explicit)) return null;
    const words = new Set(context.state.doc.toString().toLowerCase().match(/\w+/g));
    const options = relations
      .filter(({ name }) => words.has(name.toLowerCase()))
      .flatMap(({ columns }) => columns)
      .map(({ name, type }) => ({ label: name, apply: quoted(name), detail: type, type: 'property', boost: 1 }));
    return { from: word.from, options, validFor: /^\w*$/ };
  });
}

export class Editor {
  readonly element = box('editor');
  private readonly language = new Compartment();
  private readonly view: EditorView;

  constructor(onRun: () => void) {
    const run = (): boolean => (onRun(), true);
    // In a shadow root its styles are adopted sheets, which the content security policy allows.
    const root = this.element.attachShadow({ mode: 'open' });
    this.view = new EditorView({
      root,
      parent: root,
      extensions: [
        keymap.of([{ key: 'Mod-Enter', run }, { key: 'Tab', run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
        this.language.of(sql({ dialect: PostgreSQL })),
        autocompletion({ icons: false, filterStrict: true }),
        bracketMatching(),
        closeBrackets(),
        history(),
        lineNumbers(),
        placeholder('Write SQL here, and press Ctrl+Enter.'),
        syntaxHighlighting(colours),
        theme,
        EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
        EditorView.lineWrapping,
      ],
    });
  }

  // The selection, or else everything, and where that begins.
  statement(): { text: string; from: number } {
    const { state } = this.view;
    const { from, to } = state.selection.main.empty ? { from: 0, to: state.doc.length } : state.selection.main;
    return { text: state.sliceDoc(from, to), from };
  }

  replace(insert: string): void {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert }, selection: { anchor: insert.length } });
    this.view.focus();
  }

  insert(text: string): void {
    this.view.dispatch(this.view.state.replaceSelection(text));
    this.view.focus();
  }

  focus(): void {
    this.view.focus();
  }

  pointAt(offset: number): void {
    this.view.dispatch({ selection: { anchor: Math.min(offset, this.view.state.doc.length) }, scrollIntoView: true });
    this.view.focus();
  }

  complete(relations: Relation[]): void {
    const escaped = (name: string): string => name.replaceAll('.', '\\.');
    const schema = Object.fromEntries(relations.map(({ schema, name, columns }) =>
      [`${escaped(schema)}.${escaped(name)}`, columns.map((column) => column.name)]));
    const language = sql({ dialect: PostgreSQL, schema, defaultSchema: 'public', upperCaseKeywords: true });
    const columns = PostgreSQL.language.data.of({ autocomplete: columnsOfNamedTables(relations) });
    this.view.dispatch({ effects: this.language.reconfigure([language, columns]) });
  }
}

import { acceptCompletion, autocompletion, closeBrackets } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { PostgreSQL, sql, type SQLNamespace } from '@codemirror/lang-sql';
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { Compartment } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { tags } from '@lezer/highlight';

import { box } from './dom';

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
        autocompletion(),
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

  pointAt(offset: number): void {
    this.view.dispatch({ selection: { anchor: Math.min(offset, this.view.state.doc.length) }, scrollIntoView: true });
    this.view.focus();
  }

  complete(schema: SQLNamespace): void {
    const language = sql({ dialect: PostgreSQL, schema, defaultSchema: 'public', upperCaseKeywords: true });
    this.view.dispatch({ effects: this.language.reconfigure(language) });
  }
}

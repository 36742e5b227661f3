import { records } from './api';
import { button, element, emptyState, fill } from './dom';
import type { Editor, Relation } from './editor';
import { quoted } from './format';
import { errorBox } from './notices';

const COLUMNS = `SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns
  WHERE table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY 1, 2, ordinal_position`;

// The database's tables and views. It also teaches the editor their names.
export class SchemaBrowser {
  private readonly filter = element('input', { type: 'search', placeholder: 'Filter', ariaLabel: 'Filter the tables', oninput: () => this.show() });
  private readonly list = element('div');
  readonly element = element('aside', { ariaLabel: 'Tables' }, this.filter, this.list);
  private relations: Relation[] = [];
  private readonly opened = new Set<string>();

  constructor(private readonly editor: Editor, private readonly onPreview: (sql: string) => void) {}

  async refresh(): Promise<void> {
    try {
      const found = await records(COLUMNS);
      this.relations = [];
      for (const { table_schema: schema, table_name: name, column_name, data_type } of found) {
        const last = this.relations.at(-1);
        if (last?.schema !== schema || last.name !== name) this.relations.push({ schema, name, columns: [] });
        this.relations.at(-1)!.columns.push({ name: column_name, type: data_type });
      }
      this.editor.complete(this.relations);
      this.show();
    } catch (error) {
      fill(this.list, errorBox(error));
    }
  }

  private show(): void {
    const sought = this.filter.value.toLowerCase();
    const shown = this.relations.filter(({ schema, name }) => `${schema}.${name}`.toLowerCase().includes(sought));
    const none = this.relations.length === 0 ? 'No tables yet. Load a file, or CREATE TABLE.' : 'No table has that name.';
    fill(this.list, shown.length === 0 && emptyState(none), ...shown.map((relation) => this.entry(relation)));
  }

  private entry({ schema, name, columns }: Relation): HTMLElement {
    const path = (schema === 'public' ? [name] : [schema, name]);
    const sqlName = path.map(quoted).join('.');
    const details = element('details', { open: this.opened.has(sqlName) }, element('summary', {}, path.join('.')));
    const showColumns = (): void => {
      if (details.open) this.opened.add(sqlName);
      else this.opened.delete(sqlName);
      if (!details.open || details.children.length > 1) return;
      for (const column of columns) {
        const insert = button(column.name, () => this.editor.insert(quoted(column.name)), 'column');
        insert.append(element('small', {}, column.type));
        details.append(insert);
      }
      details.append(button('Show rows', () => this.onPreview(`SELECT * FROM ${sqlName} LIMIT 100`), 'link'));
    };
    details.ontoggle = showColumns;
    showColumns();
    return details;
  }
}

import { Failure, query, records } from './api';
import { box, button, type Child, element, emptyState, fill, smallTable } from './dom';
import { bytes, count, duration } from './format';
import { errorBox } from './notices';

type Row = Record<string, string>;

const REFRESH_MS = 2000;
const MOST_TABLETS = 3000;

// So that the page still shows the cluster when that has no leader.
const EVEN_STALE = { consistency: 'stale', max_staleness_ms: 86_400_000 };

function badge(state: string, text = state): HTMLElement {
  return element('span', { className: `badge ${state}` }, text);
}

function progress(done: string, total: string): HTMLElement {
  return element('progress', { value: Number(done), max: Number(total) || 1 });
}

function nodeCards(nodes: Row[]): Child {
  return box('cards', ...nodes.map((node) => box(
    'card node',
    element('strong', {}, node.address),
    box('bar', badge(node.state), element('span', { className: node.role }, node.role), node.zone && `zone ${node.zone}`),
    element('small', {}, `${count(node.replicas, 'replica')} · ${bytes(node.bytes)}`),
  )));
}

function tabletMap(tablets: Row[]): Child {
  const byTable = new Map<string, Row[]>();
  for (const tablet of tablets) {
    const name = [tablet.database_name, tablet.schema_name, tablet.table_name].join('.').replace(/^main\.(public\.)?/, '');
    byTable.set(name, byTable.get(name) ?? []);
    byTable.get(name)!.push(tablet);
  }
  const rows = [...byTable].map(([name, own]) => {
    const troubles = own.map(({ health }) => health).filter((health) => health !== 'healthy');
    const squares = own.map(({ tablet_id, health, replicas, bytes: size }) =>
      element('i', { className: health, title: `Tablet ${tablet_id}: ${health}, ${count(replicas, 'replica')}, ${bytes(size)}` }));
    const sum = (key: string): number => own.reduce((total, tablet) => total + Number(tablet[key]), 0);
    const tallies = [...new Set(troubles)].map((health) => badge(health, `${troubles.filter((each) => each === health).length} ${health}`));
    const state = box('bar', ...tallies, troubles.length === 0 && badge('healthy', 'all healthy'));
    return [name, box('tablets', ...squares), state, sum('rows').toLocaleString('en'), bytes(sum('bytes'))];
  });
  const note = tablets.length === MOST_TABLETS && emptyState(`Only ${MOST_TABLETS} tablets are shown, the unhealthy ones first.`);
  return box('', smallTable(['Table', 'Tablets', 'Health', 'Rows', 'Size'], rows), note);
}

function cancelButton(id: string): HTMLElement {
  const cancel = button('Cancel', () => {
    cancel.disabled = true;
    query('CANCEL QUERY $1', { params: [id] }).catch((error) => cancel.replaceWith(errorBox(error)));
  });
  cancel.dataset.id = id;
  return cancel;
}

const PANELS: { title: string; none: string; sql: string; show: (rows: Row[]) => Child }[] = [
  { title: 'Nodes', none: '', sql: 'SELECT * FROM system.nodes', show: nodeCards },
  {
    title: 'Tablets',
    none: 'There are no tables yet.',
    sql: `SELECT * FROM system.tablets ORDER BY health = 'healthy', tablet_id LIMIT ${MOST_TABLETS}`,
    show: (rows) => tabletMap(rows.sort((a, b) => Number(a.tablet_id) - Number(b.tablet_id))),
  },
  {
    title: 'Repairs and moves',
    none: 'No repair or move is under way.',
    sql: "SELECT * FROM system.tasks ORDER BY state = 'waiting', tablet_id LIMIT 20",
    show: (rows) => smallTable(['Table', 'Tablet', 'Kind', 'State', 'From', 'To', 'Done'], rows.map((task) =>
      [task.table_name, task.tablet_id, task.kind, task.state, task.from_node, task.to_node, progress(task.bytes_done, task.bytes_total)])),
  },
  {
    title: 'Running queries',
    none: 'No query has been running for long.',
    sql: `SELECT * FROM system.queries WHERE state IN ('queued', 'running') AND elapsed_ms > 500
          ORDER BY elapsed_ms DESC LIMIT 50`,
    show: (rows) => smallTable(['Query', 'User', 'State', 'Time', 'Memory', 'Done', ''], rows.map((row) =>
      [element('code', { title: row.query }, row.query), row.user_name, badge(row.state), duration(row.elapsed_ms),
        bytes(row.memory_bytes), progress(row.progress, '1'), cancelButton(row.query_id)])),
  },
  {
    title: 'Loads',
    none: 'Nothing has been loaded lately.',
    sql: `SELECT * FROM system.loads WHERE state <> 'dry_run'
          ORDER BY state IN ('queued', 'running') DESC, started DESC LIMIT 10`,
    show: (rows) => smallTable(['Table', 'User', 'State', 'Read', 'Rows', 'Time', ''], rows.map((row) =>
      [row.table_name, row.user_name, badge(row.state), bytes(row.bytes), Number(row.rows).toLocaleString('en'),
        duration(row.elapsed_ms), row.state === 'running' ? cancelButton(row.load_id) : row.error])),
  },
  {
    title: 'Events',
    none: 'Nothing has happened.',
    sql: 'SELECT time::timestamptz(0), kind, subject, message FROM system.events ORDER BY event_id DESC LIMIT 20',
    show: (rows) => smallTable(['Time', 'Kind', 'Subject', 'Message'], rows.map((row) => Object.values(row))),
  },
];

export class ClusterView {
  readonly element = box('cluster');

  constructor() {
    for (const panel of PANELS) {
      const content = box('', emptyState('Asking…'));
      this.element.append(element('section', { ariaLabel: panel.title }, element('h2', {}, panel.title), content));
      void this.follow(panel, content);
    }
  }

  // A panel changes only when its rows do, and keeps the keyboard's place.
  private async follow({ sql, none, show }: (typeof PANELS)[number], content: HTMLElement): Promise<void> {
    for (let shown = ''; ; await new Promise((wake) => setTimeout(wake, this.element.isConnected ? REFRESH_MS : 200))) {
      if (!this.element.isConnected || document.hidden) continue;
      try {
        const rows = await records(sql, EVEN_STALE);
        if (JSON.stringify(rows) === shown) continue;
        shown = JSON.stringify(rows);
        const focused = content.querySelector<HTMLElement>(':focus')?.dataset.id;
        fill(content, rows.length === 0 ? emptyState(none) : show(rows));
        if (focused) [...content.querySelectorAll('button')].find(({ dataset }) => dataset.id === focused)?.focus();
      } catch (error) {
        shown = '';
        const isForbidden = error instanceof Failure && error.problem.code === '42501';
        fill(content, isForbidden ? emptyState('Only an administrator sees this.') : errorBox(error));
      }
    }
  }
}

import { records, session } from './api';
import { ClusterView } from './cluster_view';
import { box, button, element, fill } from './dom';
import { LoadView } from './load_view';
import { errorBox } from './notices';
import { QueryView } from './query_view';
import { signInForm } from './sign_in';
import { recall, remember } from './stored';
import './style.css';

const queries = new QueryView();
const loads = new LoadView((sql) => {
  location.hash = 'query';
  queries.open(sql);
});
const views = { Query: queries.element, Load: loads.element, Cluster: new ClusterView().element };

const links = Object.keys(views).map((name) => element('a', { href: `#${name.toLowerCase()}` }, name));
const main = element('main');
const databases = element('select', { ariaLabel: 'Database' });
const user = element('span', { className: 'user' });
const signOut = button('Sign out', () => location.reload());
const theme = button('Theme', () => {
  const isDark = document.documentElement.dataset.theme === 'dark';
  remember('theme', (document.documentElement.dataset.theme = isDark ? 'light' : 'dark'));
});
const header = element('header', {}, element('h1', {}, 'Colonnade'), element('nav', {}, ...links), box('bar', user, databases, theme, signOut));

function showView(): void {
  const place = Math.max(0, links.findIndex((link) => link.hash === location.hash));
  links.forEach((link, i) => (link.ariaCurrent = i === place ? 'page' : null));
  fill(main, Object.values(views)[place]);
  if (place === 0) queries.enter();
}

async function listDatabases(): Promise<void> {
  const found = await records('SELECT datname, current_user AS name FROM pg_database ORDER BY 1', { consistency: 'stale' });
  fill(databases, ...found.map(({ datname }) => element('option', { value: datname }, datname)));
  databases.value = session.database;
  user.textContent = found[0].name;
}

async function start(): Promise<void> {
  let isRefused = false;
  session.onRefused = () => {
    if (!isRefused) fill(document.body, signInForm(() => void start()));
    isRefused = true;
    fill(main);
  };
  const problem = await listDatabases().catch(errorBox);
  if (isRefused) return;
  signOut.hidden = session.authorization === '';
  fill(document.body, header, problem ?? null, main);
  showView();
}

document.documentElement.dataset.theme = recall('theme', matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
session.database = new URLSearchParams(location.search).get('database') ?? session.database;
databases.onfocus = () => void listDatabases().catch(() => {});
databases.onchange = () => {
  session.database = databases.value;
  showView();
};
onhashchange = showView;
ondragover = (event) => {
  if (event.dataTransfer?.types.includes('Files')) event.preventDefault();
};
ondrop = (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  location.hash = 'load';
  loads.take(event.dataTransfer.files);
};
void start();

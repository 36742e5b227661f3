import { basicAuthorization, send, session } from './api';
import { box, element, fill, labelled } from './dom';
import { errorBox } from './notices';

export function signInForm(onSignedIn: () => void): HTMLElement {
  const user = element('input', { value: 'admin', name: 'user', autocomplete: 'username' });
  const password = element('input', { type: 'password', name: 'password', autocomplete: 'current-password', required: true });
  const outcome = box('');
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    session.authorization = user.value === '' ? `Bearer ${password.value}` : basicAuthorization(user.value, password.value);
    send('/v1/status').then(onSignedIn, (error) => {
      session.authorization = '';
      fill(outcome, errorBox(error));
    });
  };
  queueMicrotask(() => password.focus());
  return element(
    'form',
    { className: 'card sign-in', onsubmit },
    element('h1', {}, 'Sign in to Colonnade'),
    labelled('User', user),
    labelled('Password', password),
    element('small', {}, 'To use a token, leave the user empty.'),
    element('button', { className: 'primary' }, 'Sign in'),
    outcome,
  );
}

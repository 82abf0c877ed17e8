// Changes whom this window acts as. Each change loads the page afresh, which is the one sure way to empty its memory.
import { call, post, token } from './client.ts';
import type { Input } from './calls.ts';

const LOGOUT_MS_MAX = 3000;

/** `detached` leaves a session that came from the command line, where a script may still be using it. */
type SignOutCause = 'asked' | 'idle' | 'detached' | 'ended';

/** The credentials of the OS account, without the session that may follow them. */
const accountToken = token.split('.').slice(0, 3).join('.');
let leaving = false;

/** Why the last person was signed out. It is told once. */
export const signOutCause = sessionStorage.getItem('signed out') as SignOutCause | null;
sessionStorage.removeItem('signed out');

function restart(stored: Record<string, string>, route: string): void {
  const reset = (): void => {
    sessionStorage.clear();
    for (const [key, value] of Object.entries(stored)) sessionStorage.setItem(key, value);
  };
  reset();
  // A draft may yet be written between now and the page's end.
  addEventListener('pagehide', reset);
  history.replaceState(null, '', `#${route}`);
  location.reload();
}

function leave(): void {
  leaving = true;
  document.body.hidden = true;
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
}

export async function signIn(input: Omit<Input<'login'>, 'window'>): Promise<void> {
  const { session } = await call('login', { ...input, window: true });
  leave();
  restart({ token: `${accountToken}.${session}` }, '/');
}

/** The window forgets the session even if the node does not answer. */
export async function signOut(cause: SignOutCause): Promise<void> {
  if (leaving) return;
  leave();
  sessionStorage.clear();
  sessionStorage.setItem('token', accountToken);
  if (cause !== 'detached') await post('logout', {}, AbortSignal.timeout(LOGOUT_MS_MAX)).catch(() => {});
  restart({ token: accountToken, 'signed out': cause }, '/account');
}

// Nobody may be there to answer "Leave this page?", and the next user could answer no.
addEventListener('beforeunload', (event) => leaving && event.stopImmediatePropagation(), { capture: true });
// The back button can bring a whole page back from memory, as it was before a sign-out.
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());

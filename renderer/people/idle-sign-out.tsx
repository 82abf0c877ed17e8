import { useEffect, useRef, useState, type ReactNode } from 'react';
import type { SignedIn } from '../../core/api/contract/people-calls.ts';
import { call } from '../api/client.ts';
import { signOut } from '../api/identity.ts';
import { useUploads } from '../api/upload.ts';
import { t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { Dialog } from '../parts/dialog.tsx';

/** A session from the command line lasts longer than a window should stay open on it. */
const IDLE_MS_MAX = 15 * 60_000;
const WARNING_MS = 60_000;
const TICK_MS = 1000;
const TELL_EVERY_MS = 20_000;
const SIGNS_OF_USE = ['pointerdown', 'pointermove', 'keydown', 'wheel', 'dragover'] as const;

export const idleMsOf = ({ idleMs }: SignedIn): number => Math.min(idleMs, IDLE_MS_MAX);

/** Signs out after a spell of disuse. It goes by the wall clock, so that time asleep counts. */
export function IdleSignOut({ person, signedIn }: { person: string; signedIn: SignedIn }): ReactNode {
  const [secondsLeft, setSecondsLeft] = useState<number>();
  const stay = useRef(() => {});
  const idleMs = idleMsOf(signedIn);
  const cause = signedIn.window ? 'idle' : 'detached';
  useEffect(() => {
    const listening = new AbortController();
    const otherWindows = new BroadcastChannel(`in use by ${person}`);
    let [usedAt, toldAt] = [Date.now(), 0];
    const leftMs = (): number => usedAt + idleMs - Date.now();
    const warns = (): boolean => leftMs() <= Math.min(WARNING_MS, idleMs / 2);
    const tick = (): void => {
      if (Object.keys(useUploads.getState()).length > 0) usedAt = Date.now();
      if (leftMs() <= 0) return void signOut(cause);
      setSecondsLeft(warns() ? Math.ceil(leftMs() / 1000) : undefined);
      if (usedAt <= toldAt || Date.now() - toldAt < Math.min(TELL_EVERY_MS, idleMs / 10)) return;
      toldAt = Date.now();
      otherWindows.postMessage(null);
      call('keepSignedIn', {}).catch(() => {});
    };
    stay.current = () => {
      if (leftMs() > 0) usedAt = Date.now();
      tick();
    };
    // The window that is in use has told the node already.
    otherWindows.onmessage = () => {
      if (leftMs() > 0) usedAt = toldAt = Date.now();
    };
    // Once it warns, only an answer counts: a nudged mouse may be the next user's.
    const noteUse = (): void => {
      if (!warns()) usedAt = Date.now();
    };
    for (const type of SIGNS_OF_USE)
      addEventListener(type, noteUse, { capture: true, passive: true, signal: listening.signal });
    document.addEventListener('visibilitychange', tick, { signal: listening.signal });
    const timer = setInterval(tick, TICK_MS);
    return () => {
      listening.abort();
      otherWindows.close();
      clearInterval(timer);
    };
  }, [person, idleMs, cause]);
  if (secondsLeft === undefined) return null;
  return (
    <Dialog title={t('account.stillThere')} onClose={() => stay.current()}>
      {(close) => (
        <>
          <p className="muted number">{t('account.soonOut', { count: secondsLeft })}</p>
          <div className="row end">
            <Button look="primary" act={close}>
              {t('account.stay')}
            </Button>
            <Button act={() => signOut('asked')}>{t('account.signOut')}</Button>
          </div>
        </>
      )}
    </Dialog>
  );
}

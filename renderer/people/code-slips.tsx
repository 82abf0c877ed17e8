import { Printer } from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { NewCode } from '../../core/api/contract/people-calls.ts';
import { t } from '../i18n/index.ts';
import { Button, ConfirmButton } from '../parts/controls.tsx';
import { Card } from '../parts/display.tsx';

/** The node shows a code only once, so they stay here, in memory alone, until the admin is done with them. */
const useCodes = create<{ codes: NewCode[] }>(() => ({ codes: [] }));

export function forgetCode(name: string): void {
  useCodes.setState(({ codes }) => ({ codes: codes.filter((old) => old.name !== name) }));
}

export function showCodes(made: NewCode[]): void {
  const names = new Set(made.map(({ name }) => name));
  useCodes.setState(({ codes }) => ({ codes: [...made, ...codes.filter(({ name }) => !names.has(name))] }));
}

/** When the page is printed, this is all that is on it. */
export function CodeSlips(): ReactNode {
  const { codes } = useCodes();
  if (codes.length === 0) return null;
  const tools = (
    <>
      <span className="grow muted">{t('people.codesText')}</span>
      <Button look="primary" icon={Printer} act={() => print()}>
        {t('people.print')}
      </Button>
      <ConfirmButton
        question={t('people.hideQuestion')}
        consequence={t('people.hideText')}
        answer={t('people.hide')}
        act={async () => useCodes.setState({ codes: [] })}
      >
        {t('people.hide')}
      </ConfirmButton>
    </>
  );
  return (
    <Card title={t('people.codes', { count: codes.length })} className="codes" tools={tools}>
      <ul className="slips" tabIndex={0} aria-label={t('people.slips')}>
        {codes.map(({ name, code }) => (
          <li key={name}>
            <b>{name}</b>
            <code>{code}</code>
            <small>{t('people.slipText')}</small>
          </li>
        ))}
      </ul>
    </Card>
  );
}

addEventListener('beforeunload', (event) => {
  if (useCodes.getState().codes.length > 0) event.preventDefault();
});

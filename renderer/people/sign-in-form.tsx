import { useState, type ReactNode } from 'react';
import { problemOf } from '../api/client.ts';
import { signIn, signOutCause } from '../api/identity.ts';
import { t } from '../i18n/index.ts';
import { Button, Form, Segments, TextField } from '../parts/controls.tsx';
import { Notice } from '../parts/display.tsx';

const WAYS = ['passphrase', 'code'] as const;

export function SignInForm(): ReactNode {
  const [way, setWay] = useState<(typeof WAYS)[number]>('passphrase');
  const [name, setName] = useState('');
  const [secret, setSecret] = useState('');
  const [chosen, setChosen] = useState('');
  const [again, setAgain] = useState('');
  const submit = async (): Promise<void> => {
    if (way === 'code') return signIn({ name, code: secret, newPassphrase: chosen });
    try {
      await signIn({ name, passphrase: secret });
    } catch (error) {
      // What was typed as a passphrase is the right code.
      if (problemOf(error).code !== 'new-passphrase-needed') throw error;
      setWay('code');
    }
  };
  return (
    <section className="card sign-in">
      <header>
        <h1>{t('account.signIn')}</h1>
        <p className="muted">{t('account.signInText')}</p>
      </header>
      {signOutCause && (
        <Notice tone={signOutCause === 'asked' ? 'good' : 'plain'}>
          {t(`account.left.${signOutCause}`)}
        </Notice>
      )}
      <Segments
        label={t('account.way')}
        value={way}
        choices={WAYS.map((each) => [each, t(`account.ways.${each}`)])}
        onChange={(next) => {
          setWay(next);
          setSecret('');
        }}
      />
      <Form submit={submit}>
        {(busy) => (
          <>
            <TextField label={t('account.name')} required autoFocus value={name} onChange={setName} />
            <TextField
              label={t(`account.${way}`)}
              type={way === 'code' ? 'text' : 'password'}
              required
              fixes={['wrong-passphrase', 'too-many-tries']}
              value={secret}
              onChange={setSecret}
            />
            {way === 'code' && (
              <>
                <TextField
                  label={t('account.newPassphrase')}
                  hint={t('account.newPassphraseHint')}
                  type="password"
                  required
                  fixes="short-passphrase"
                  value={chosen}
                  onChange={setChosen}
                />
                <TextField
                  label={t('account.again')}
                  type="password"
                  required
                  fault={again && again !== chosen ? t('account.differs') : undefined}
                  value={again}
                  onChange={setAgain}
                />
              </>
            )}
            <Button type="submit" look="primary" busy={busy}>
              {t('account.signIn')}
            </Button>
          </>
        )}
      </Form>
    </section>
  );
}

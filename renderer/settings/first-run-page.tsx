import { Check, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../api/client.ts';
import { useLive } from '../api/live.ts';
import { t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { Card, Notice } from '../parts/display.tsx';
import { JoinForm } from './join-form.tsx';

export function FirstRunPage(): ReactNode {
  const admin = useLive(({ session }) => session.admin);
  return (
    <div className="welcome">
      <header>
        <h1>{t('welcome.title')}</h1>
        <p>{t('welcome.text')}</p>
      </header>
      {!admin && <Notice tone="warn">{t('welcome.adminOnly')}</Notice>}
      <div className="halves">
        <Card title={t('welcome.create')}>
          {(['alone', 'grows', 'private'] as const).map((point) => (
            <p key={point} className="point">
              <Check className="tone-icon good" />
              {t(`welcome.${point}`)}
            </p>
          ))}
          <Button look="primary" icon={Plus} autoFocus act={() => call('createCluster', {})}>
            {t('welcome.createButton')}
          </Button>
        </Card>
        <Card title={t('welcome.join')}>
          <JoinForm />
        </Card>
      </div>
    </div>
  );
}

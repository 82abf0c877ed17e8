import { Stethoscope } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Answer } from '../api/calls.ts';
import { call } from '../api/client.ts';
import { problemText, t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { Card, Notice } from '../parts/display.tsx';

const TONES = { ok: 'good', note: 'warn', problem: 'bad' } as const;

export function DoctorCard(): ReactNode {
  const [findings, setFindings] = useState<Answer<'doctor'>>();
  return (
    <Card title={t('doctor.title')}>
      <div className="row">
        <p className="grow muted">{t('doctor.text')}</p>
        <Button icon={Stethoscope} act={async () => setFindings(await call('doctor', {}))}>
          {t('doctor.check')}
        </Button>
      </div>
      {findings?.map((finding, index) => (
        <Notice key={index} tone={TONES[finding.level]}>
          {problemText(finding)}
          {finding.advice && problemText(finding) === finding.message && <small>{finding.advice}</small>}
        </Notice>
      ))}
    </Card>
  );
}

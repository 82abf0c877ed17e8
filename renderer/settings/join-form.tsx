import { LogIn, Network } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { navigate } from 'wouter/use-hash-location';
import { call, useCall } from '../api/client.ts';
import { t } from '../i18n/index.ts';
import { Button, Form, TextField } from '../parts/controls.tsx';
import { ErrorNotice, ToneIcon } from '../parts/display.tsx';

const LOOK_AGAIN_MS = 2000;

export function JoinForm(): ReactNode {
  const nearby = useCall('nearbyClusters', {}, { refreshInterval: LOOK_AGAIN_MS }).data;
  const [picked, setPicked] = useState<string>();
  const [code, setCode] = useState('');
  const [error, setError] = useState<unknown>();
  const codeField = useRef<HTMLInputElement>(null);
  const chosen = nearby?.find(({ id }) => id === picked) ?? nearby?.[0];
  const join = async (): Promise<void> => {
    setError(undefined);
    await call('joinCluster', { code }).then(() => navigate('/'), setError);
  };
  return (
    <Form className="stack" submit={join}>
      {(busy) => (
        <>
          {chosen ? (
            <div className="stack" role="radiogroup" aria-label={t('join.nearby')}>
              {nearby!.map(({ id, name, pcs }) => (
                <label key={id} className="option">
                  <input
                    type="radio"
                    className="cover"
                    name="cluster"
                    checked={id === chosen.id}
                    onChange={() => setPicked(id)}
                    onPointerUp={() => codeField.current!.focus()}
                  />
                  <Network />
                  <b className="grow clip">{t('join.clusterOf', { name })}</b>
                  <small>{t('count.pcs', { count: pcs })}</small>
                </label>
              ))}
            </div>
          ) : (
            <div className="option muted" role="status">
              <ToneIcon tone="busy" />
              {t('join.looking')}
            </div>
          )}
          <TextField
            ref={codeField}
            label={t('join.code')}
            hint={chosen ? t('join.codeAt', { name: chosen.name }) : t('join.codeHint')}
            required
            value={code}
            onChange={setCode}
          />
          {error !== undefined && <ErrorNotice error={error} />}
          <Button type="submit" icon={LogIn} busy={busy}>
            {t('join.join')}
          </Button>
        </>
      )}
    </Form>
  );
}

import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useUploads, type Upload } from '../api/upload.ts';
import { formatBytes, formatRate, formatTimeLeft } from '../i18n/format.ts';
import { problemText, t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { Bar, Notice } from '../parts/display.tsx';
import { QuotaLink } from '../parts/quota-link.tsx';
import { dismissToast, useToast } from '../parts/toasts.ts';

const ESTIMATE_AFTER_MS = 700;

function uploadFigures({ sentBytes, totalBytes, startedMs }: Upload): string {
  if (sentBytes >= totalBytes) return t('upload.copying');
  const amount = t('upload.amount', { sent: formatBytes(sentBytes), total: formatBytes(totalBytes) });
  const elapsedMs = performance.now() - startedMs;
  if (elapsedMs < ESTIMATE_AFTER_MS || sentBytes === 0) return amount;
  const bytesPerMs = sentBytes / elapsedMs;
  return [amount, formatRate(bytesPerMs * 1000), formatTimeLeft((totalBytes - sentBytes) / bytesPerMs)].join(
    ' · ',
  );
}

/** Uploads and messages, which float over whichever page is open. */
export function Notifications(): ReactNode {
  const uploads = useUploads();
  const { toast } = useToast();
  const close = <Button look="quiet" icon={X} aria-label={t('common.close')} act={dismissToast} />;
  return (
    <aside className="corner" aria-label={t('upload.messages')} aria-live="polite">
      {Object.entries(uploads).map(([id, upload]) => (
        <div key={id} className="card">
          <div className="row">
            <div className="grow">
              <b>{t('upload.storing', { name: upload.name })}</b>
              <small className="number" aria-live="off">
                {uploadFigures(upload)}
              </small>
            </div>
            <Button act={() => upload.cancel()}>{t('common.cancel')}</Button>
          </div>
          <Bar
            label={t('upload.storing', { name: upload.name })}
            fraction={upload.sentBytes / (upload.totalBytes || 1)}
          />
        </div>
      ))}
      {toast && (
        <Notice
          tone={'note' in toast ? 'good' : toast.problem.code === 'upload-cancelled' ? 'plain' : 'bad'}
          action={
            <>
              {'problem' in toast && <QuotaLink problem={toast.problem} />}
              {close}
            </>
          }
        >
          {'note' in toast ? toast.note : problemText(toast.problem)}
        </Notice>
      )}
    </aside>
  );
}

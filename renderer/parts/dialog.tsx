import { useEffect, useId, useRef, type ReactNode } from 'react';
import { t } from '../i18n/index.ts';
import { Button, Form } from './controls.tsx';

interface Props {
  title: string;
  onClose: () => void;
}

/** Is open for as long as it is rendered. Its children get the way to close it. */
export function Dialog({
  title,
  onClose,
  children,
}: Props & { children: (close: () => void) => ReactNode }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => {
    dialog.current!.showModal();
    const first = dialog.current!.querySelector<HTMLInputElement>('.field > input');
    first?.focus();
    first?.select();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children(() => dialog.current?.close())}
    </dialog>
  );
}

/** A few fields and one action. It closes when that succeeds. */
export function FormDialog({
  answer,
  submit,
  children,
  ...rest
}: Props & { answer: string; submit: () => Promise<unknown>; children: ReactNode }): ReactNode {
  return (
    <Dialog {...rest}>
      {(close) => (
        <Form submit={() => submit().then(close)}>
          {(busy) => (
            <>
              {children}
              <div className="row end">
                <Button act={close}>{t('common.cancel')}</Button>
                <Button type="submit" look="primary" busy={busy}>
                  {answer}
                </Button>
              </div>
            </>
          )}
        </Form>
      )}
    </Dialog>
  );
}

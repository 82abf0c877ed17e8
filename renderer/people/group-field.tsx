import { useId, type ReactNode } from 'react';
import { t } from '../i18n/index.ts';
import { TextField } from '../parts/controls.tsx';

/** Suggests `groups`, and takes any name. */
export function GroupField({
  groups,
  ...rest
}: {
  groups: string[];
  label?: string;
  placeholder?: string;
  hint?: string;
  required?: boolean;
  value: string;
  onChange(this: void, group: string): void;
}): ReactNode {
  const id = useId();
  return (
    <>
      <TextField label={t('people.group')} list={id} fixes={['group', 'no-such-group']} {...rest} />
      <datalist id={id}>
        {groups.map((group) => (
          <option key={group} value={group} />
        ))}
      </datalist>
    </>
  );
}

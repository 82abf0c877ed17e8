// Shows an error at the form field where the user can fix it.
import { CircleAlert } from 'lucide-react';
import { createContext, use, useEffect, useId, useLayoutEffect, useState, type ReactNode } from 'react';
import type { Problem } from '../../core/errors.ts';
import { problemOf } from '../api/client.ts';
import { problemText, t } from '../i18n/index.ts';
import { fieldNamesFor } from '../i18n/problems/index.ts';
import { QuotaLink } from './quota-link.tsx';

/** The problems that a field fixes, by option, request path or error code. A predicate takes precedence over names. */
export type Fixes = string | readonly string[] | ((problem: Problem) => boolean);

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** `words` is a function, so that the text follows a change of language. */
export interface FormError {
  fieldId?: string;
  problem?: Problem;
  words(): string;
}

export interface ErrorScope {
  fields: Map<string, Fixes>;
  fault: FormError | undefined;
  outer: ErrorScope | undefined;
}

export const ErrorScopeContext = createContext<ErrorScope | undefined>(undefined);

const isUsable = (id: string): boolean => document.getElementById(id)?.matches(':not(:disabled)') ?? false;

export function formErrorOf(problem: Problem, fields: ErrorScope['fields']): FormError {
  const usable = [...fields].filter(([id]) => isUsable(id));
  const [fieldId] =
    [
      ...usable.filter(([, fixes]) => typeof fixes === 'function' && fixes(problem)),
      ...fieldNamesFor(problem).flatMap((name) =>
        usable.filter(([, fixes]) => [fixes].flat().includes(name)),
      ),
    ][0] ?? [];
  return { fieldId, problem, words: () => problemText(problem, { atField: fieldId !== undefined }) };
}

/** The browser's own words are in the browser's language, which need not be ours. */
function checkWords({ validity, validationMessage, type }: Control): string {
  // A button, such as one that resets the form, may have made the value valid since.
  if (validity.valid) return '';
  if (validity.customError) return validationMessage;
  if (validity.valueMissing) return t(type.startsWith('select') ? 'check.choose' : 'check.fill');
  if (validity.badInput) return t('check.notNumber');
  return t('check.invalid');
}

export function failedCheck(form: HTMLFormElement): FormError | undefined {
  const control = form.querySelector<Control>(':is(input, select, textarea):invalid');
  if (!control) return undefined;
  const words = (): string => checkWords(control);
  if (control.hasAttribute('aria-invalid')) return { fieldId: control.id, words };
  reveal(control, true);
  return { words };
}

export function reveal(field: HTMLElement | null, focus: boolean): void {
  for (let around = field; around; around = around.parentElement)
    if (around instanceof HTMLDetailsElement) around.open = true;
  if (!focus) return;
  field?.focus({ preventScroll: true });
  field?.scrollIntoView({ block: 'center' });
}

export interface FieldErrorProps {
  /** For the element that takes the focus. */
  control: { id: string; 'aria-invalid': boolean; 'aria-describedby': string };
  /** Goes under that element. */
  message: ReactNode;
}

/** Lets any element show the errors that it fixes. `ownError` is its own check's message, and takes precedence. */
export function useFieldError(fixes: Fixes = [], ownError?: string): FieldErrorProps {
  const id = useId();
  const scopes: ErrorScope[] = [];
  for (let scope = use(ErrorScopeContext); scope; scope = scope.outer) scopes.push(scope);
  useLayoutEffect(() => {
    for (const { fields } of scopes) fields.set(id, fixes);
    return () => scopes.forEach(({ fields }) => fields.delete(id));
  });
  const words = ownError ?? scopes.find(({ fault }) => fault?.fieldId === id)?.fault?.words();
  return {
    control: { id, 'aria-invalid': Boolean(words), 'aria-describedby': `${id}-fault ${id}-hint` },
    message: words && (
      <small id={`${id}-fault`} className="fault" role="alert">
        {words}
      </small>
    ),
  };
}

/** Shows an error that belongs to no field on the screen. */
export function UnplacedError({ fault }: { fault: FormError | undefined }): ReactNode {
  const words = !fault?.fieldId && fault?.words();
  if (!words) return null;
  return (
    <div className="notice bad loose-fault" role="alert">
      <CircleAlert className="tone-icon bad" />
      <div className="grow">{words}</div>
      <QuotaLink problem={fault?.problem} />
    </div>
  );
}

/**
 * Shows a lasting error, such as a preview's, at the field inside that fixes it, or else after the children.
 * It leaves the focus alone, since the user may be typing.
 */
export function FieldErrors({
  error,
  onlyAtField,
  children,
}: {
  error: unknown;
  /** For an error that the page already shows somewhere else. */
  onlyAtField?: boolean;
  children: ReactNode;
}): ReactNode {
  const [fields] = useState(() => new Map<string, Fixes>());
  const [fault, setFault] = useState<FormError>();
  // Runs after every render, because fields appear and disappear while the error lasts.
  useEffect(() => {
    const next = error ? formErrorOf(problemOf(error), fields) : undefined;
    if (next?.fieldId === fault?.fieldId && next?.words() === fault?.words()) return;
    setFault(next);
    if (next?.fieldId) reveal(document.getElementById(next.fieldId), false);
  });
  return (
    <ErrorScopeContext value={{ fields, fault, outer: use(ErrorScopeContext) }}>
      {children}
      {!onlyAtField && <UnplacedError fault={fault} />}
    </ErrorScopeContext>
  );
}

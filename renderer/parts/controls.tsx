// This folder holds the components and hooks that several pages share, and none knows of a page.
// This file has the ones that take input: buttons, dialogs, fields and forms.
import { LoaderCircle, type LucideIcon } from 'lucide-react';
import {
  createContext,
  use,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
  useState,
  type ComponentProps,
  type ReactNode,
} from 'react';
import { problemOf } from '../api/client.ts';
import { t } from '../i18n/index.ts';
import {
  failedCheck,
  formErrorOf,
  UnplacedError,
  reveal,
  ErrorScopeContext,
  useFieldError,
  type FormError,
  type FieldErrorProps,
  type Fixes,
} from './field-errors.tsx';
import { attempt } from './toasts.ts';
import { readNumber, writeNumber } from './typed-number.ts';

/** Checks the form's fields, runs the action if they pass, and shows its refusal in the form. */
const FormContext = createContext<((action: () => unknown) => Promise<void>) | undefined>(undefined);

interface ButtonProps extends Omit<ComponentProps<'button'>, 'onClick'> {
  icon?: LucideIcon;
  look?: 'primary' | 'quiet' | 'danger';
  busy?: boolean;
  /** While a promise that this returns is pending, the button is busy. Its rejection is shown. */
  act?: () => unknown;
  /** The button submits the enclosing form: its fields are checked first, and show any error. */
  sendsForm?: boolean;
}

export function Button({
  icon,
  look,
  busy,
  act,
  sendsForm,
  children,
  className = '',
  ...rest
}: ButtonProps): ReactNode {
  const [acting, setActing] = useState(false);
  const send = use(FormContext);
  const waiting = busy || acting;
  const Icon = waiting ? LoaderCircle : icon;
  const click = (): void => {
    if (waiting || !act) return;
    const pending = sendsForm && send ? send(act) : act();
    if (!(pending instanceof Promise)) return;
    setActing(true);
    void attempt(() => pending).then(() => setActing(false));
  };
  return (
    <button
      type="button"
      className={`button ${look ?? ''} ${children ? '' : 'icon-only'} ${className}`}
      title={rest['aria-label']}
      aria-busy={waiting}
      onClick={click}
      {...rest}
    >
      {Icon && <Icon className={waiting ? 'spin' : undefined} />}
      {children}
    </button>
  );
}

interface Question {
  question: string;
  consequence: string;
  answer: string;
  act: () => Promise<unknown>;
}

/** Is open for as long as it is rendered. */
export function Confirmation({
  question,
  consequence,
  answer,
  act,
  onClose,
}: Question & { onClose: () => void }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const close = (): void => dialog.current?.close();
  useEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{question}</h2>
      <p>{consequence}</p>
      <div className="row end">
        <Button act={close}>{t('common.keep')}</Button>
        <Button look="danger" act={() => act().finally(close)}>
          {answer}
        </Button>
      </div>
    </dialog>
  );
}

/** A button that asks before it does what cannot be undone. */
export function ConfirmButton({
  question,
  consequence,
  answer,
  act,
  ...rest
}: Question & Omit<ButtonProps, 'act'>): ReactNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button {...rest} act={() => setAsking(true)} />
      {asking && (
        <Confirmation {...{ question, consequence, answer, act }} onClose={() => setAsking(false)} />
      )}
    </>
  );
}

interface Labelled<Value> {
  label: string;
  hint?: string;
  value: Value;
  onChange(this: void, value: NoInfer<Value>): void;
  disabled?: boolean;
  fixes?: Fixes;
}

function Field({
  fieldError: { control, message },
  label,
  hint,
  children,
}: {
  fieldError: FieldErrorProps;
  label: string;
  hint?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="field">
      <label htmlFor={control.id}>{label}</label>
      {children}
      {message}
      {hint && <small id={`${control.id}-hint`}>{hint}</small>}
    </div>
  );
}

export function TextField({
  label,
  hint,
  fixes,
  fault,
  onChange,
  ...rest
}: Labelled<string> & {
  /** What is wrong with the value. It stops the form, and is shown once the user leaves the field. */
  fault?: string;
} & Omit<ComponentProps<'input'>, 'value' | 'onChange'>): ReactNode {
  const [typing, setTyping] = useState(false);
  const fieldError = useFieldError(fixes, typing ? undefined : fault);
  const { id } = fieldError.control;
  useLayoutEffect(
    () => (document.getElementById(id) as HTMLInputElement | null)?.setCustomValidity(fault ?? ''),
    [id, fault],
  );
  return (
    <Field fieldError={fieldError} label={label} hint={hint}>
      <input
        autoComplete="off"
        spellCheck={false}
        {...rest}
        {...fieldError.control}
        onChange={(event) => {
          setTyping(true);
          onChange(event.target.value);
        }}
        onBlur={(event) => {
          setTyping(false);
          rest.onBlur?.(event);
        }}
      />
    </Field>
  );
}

/** For text of several lines. It grows with its text. */
export function TextAreaField({
  label,
  hint,
  fixes,
  onChange,
  ...rest
}: Labelled<string> & Omit<ComponentProps<'textarea'>, 'value' | 'onChange'>): ReactNode {
  const fieldError = useFieldError(fixes);
  return (
    <Field fieldError={fieldError} label={label} hint={hint}>
      <textarea
        autoCapitalize="off"
        spellCheck={false}
        {...rest}
        {...fieldError.control}
        onChange={(event) => onChange(event.target.value)}
      />
    </Field>
  );
}

interface Range {
  min?: number;
  max?: number;
  /** Whole numbers, unless this says otherwise. */
  step?: 1 | 'any';
}

function numberFault(text: string, { min, max, step }: Range): string | undefined {
  const value = readNumber(text);
  if (value === undefined) return undefined;
  if (typeof value === 'string') return t(`check.${value}`);
  if (step !== 'any' && !Number.isInteger(value)) return t('check.whole');
  if (min !== undefined && value < min) return t('check.atLeast', { min });
  if (max !== undefined && value > max) return t('check.atMost', { max });
  return undefined;
}

/** Empty means that the choice is left to LabReduce. Text that is no number is kept, and not reported. */
export function NumberField({
  value,
  onChange,
  min,
  max,
  step,
  ...rest
}: Labelled<number | undefined> &
  Range &
  Pick<ComponentProps<'input'>, 'placeholder' | 'required'>): ReactNode {
  // "0.0" is on its way to "0.05", so the text stands until the value is changed from elsewhere.
  const [typed, setTyped] = useState<{ text: string; value: number | undefined; editing: boolean }>();
  if (typed && !typed.editing && !Object.is(typed.value, value)) setTyped(undefined);
  const text = typed?.text ?? writeNumber(value);
  return (
    <TextField
      inputMode="decimal"
      placeholder={t('common.automatic')}
      value={text}
      fault={numberFault(text, { min, max, step })}
      onChange={(next) => {
        const read = readNumber(next);
        setTyped({ text: next, value: typeof read === 'string' ? value : read, editing: true });
        if (typeof read !== 'string') onChange(read);
      }}
      onBlur={() => setTyped(typed && { ...typed, editing: false })}
      {...rest}
    />
  );
}

export type Choices<Value> = readonly (readonly [value: Value, label: string])[];

export function SelectField<Value extends string>({
  label,
  hint,
  fixes,
  choices,
  onChange,
  ...rest
}: Labelled<Value> & { choices: Choices<Value>; required?: boolean }): ReactNode {
  const fieldError = useFieldError(fixes);
  return (
    <Field fieldError={fieldError} label={label} hint={hint}>
      <select {...fieldError.control} onChange={(event) => onChange(event.target.value as Value)} {...rest}>
        {choices.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function Checkbox({ label, hint, fixes, value, onChange, disabled }: Labelled<boolean>): ReactNode {
  const { control, message } = useFieldError(fixes);
  return (
    <label className="check">
      <input
        type="checkbox"
        {...control}
        checked={value}
        disabled={disabled}
        onChange={(event) => onChange(event.target.checked)}
      />
      <span>
        {label}
        {message}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

/** Radio buttons that look like one switch, so that the arrow keys work as they should. */
export function Segments<Value extends string>({
  label,
  value,
  choices,
  onChange,
}: Omit<Labelled<Value>, 'fixes'> & { choices: Choices<Value> }): ReactNode {
  const name = useId();
  return (
    <div className="segments" role="radiogroup" aria-label={label}>
      {choices.map(([choice, text]) => (
        <label key={choice}>
          <input
            type="radio"
            className="cover"
            name={name}
            checked={choice === value}
            onChange={() => onChange(choice)}
          />
          {text}
        </label>
      ))}
    </div>
  );
}

/** Tells its children whether it is being submitted. An error stays until the form is changed. */
export function Form({
  submit,
  className,
  ignoresEnter,
  children,
}: {
  submit: () => Promise<unknown>;
  className?: string;
  /** For a form that starts something, which only its button should do. */
  ignoresEnter?: boolean;
  children: (busy: boolean) => ReactNode;
}): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const [busy, setBusy] = useState(false);
  const [fields] = useState(() => new Map<string, Fixes>());
  const [fault, setFault] = useState<FormError>();
  useEffect(() => {
    if (fault?.fieldId) reveal(document.getElementById(fault.fieldId), true);
  }, [fault]);
  const send = (action: () => unknown): Promise<void> =>
    attempt(async () => {
      const failed = failedCheck(form.current!);
      setFault(failed);
      if (failed) return;
      try {
        await action();
      } catch (error) {
        const problem = problemOf(error);
        // The form is no longer on the page, or the error is a bug, so no field can show it.
        if (!form.current || problem.code === 'unexpected') throw error;
        setFault(formErrorOf(problem, fields));
      }
    });
  return (
    <form
      ref={form}
      className={className}
      noValidate
      onChange={() => setFault(undefined)}
      onKeyDown={(event) => {
        if (ignoresEnter && event.key === 'Enter' && (event.target as Element).matches('input, select'))
          event.preventDefault();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        if (busy) return;
        setBusy(true);
        void send(submit).then(() => setBusy(false));
      }}
    >
      <FormContext value={send}>
        <ErrorScopeContext value={{ fields, fault, outer: undefined }}>{children(busy)}</ErrorScopeContext>
      </FormContext>
      <UnplacedError fault={fault} />
    </form>
  );
}

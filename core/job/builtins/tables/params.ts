// Checks the parameters of the table jobs. A mistyped one is an error, because ignoring it changes the answer.
import type { Params } from 'labreduce';
import { missingParam, Refusal } from './refusal.ts';

export function allowOnly(params: Params, declared: object): void {
  const names = Object.keys(declared);
  const unknown = Object.keys(params).find((name) => name !== 'seed' && !names.includes(name));
  if (unknown !== undefined) {
    const choices = names.join(', ');
    throw new Refusal(
      'param-unknown',
      `This job has no parameter "${unknown}". Its parameters are ${choices}.`,
      { param: unknown, choices },
    );
  }
}

/** Column names, separated by commas. As in CSV, a name may go in double quotes, with its own quotes doubled. */
export function columnList(params: Params, name: string): string[] {
  const items = (params[name] ?? '').matchAll(/\s*"((?:[^"]|"")*)"\s*(?=,|$)|[^,]+/g);
  return Array.from(items, ([item, quoted]) => quoted?.replaceAll('""', '"') ?? item.trim()).filter(
    (item) => item !== '',
  );
}

export function requiredColumns(params: Params, name: string): [string, ...string[]] {
  const [first, ...rest] = columnList(params, name);
  if (first === undefined) throw missingParam(name, 'column');
  return [first, ...rest];
}

/** The first option is the default. */
export function choice<const Option extends string>(
  params: Params,
  name: string,
  { kind: options }: { kind: readonly [Option, ...Option[]] },
): Option {
  const given = params[name] || options[0];
  const option = options.find((each) => each === given);
  if (option !== undefined) return option;
  const choices = options.join(', ');
  throw new Refusal('param-not-choice', `${name} must be one of: ${choices}. It is "${given}".`, {
    param: name,
    choices,
    value: given,
  });
}

// Recognises, by their source text, functions that many jobs write alike. The engine can then do less for the same result.
// Whatever is in doubt is not recognised.
import { sum } from '../job/index.ts';

const NAME = String.raw`[\p{ID_Start}$_][\p{ID_Continue}$]*`;
/** What comes before the parameters of a method, a function or an arrow. */
const HEAD = String.raw`^(?:function\b ?)?(?:${NAME})? ?\( ?`;

const pattern = (source: string): RegExp => new RegExp(source, 'u');
const EMITS_ONE = pattern(
  String.raw`${HEAD}(${NAME}), (${NAME})\) (?:=> \2\(\1, 1\)|(?:=> )?\{ \2\(\1, 1\);? \})$`,
);
const ADDS = pattern(
  String.raw`${HEAD}(${NAME}), (${NAME})\) (?:=> \1 \+ \2|(?:=> )?\{ return \1 \+ \2;? \})$`,
);
const TAKEN = `${NAME}(?:: ${NAME})?`;
const TAKES_FIELDS = pattern(String.raw`${HEAD}\{\s*(${TAKEN}(?:,\s*${TAKEN})*)\s*\}[,)]`);
const TAKES_RECORD = pattern(String.raw`${HEAD}(${NAME}) ?[,)]`);
const FIELD = String.raw`\??\.(${NAME})|\["([^"\\]*)"\]`;
/** These can reach a parameter without its name. */
const INDIRECT = /\b(?:arguments|eval)\b|\\u/;

const sourceOf = (step: unknown): string =>
  typeof step === 'function' ? Function.prototype.toString.call(step) : '';
const inOneLine = (step: unknown): string => sourceOf(step).replaceAll(/\s+/g, ' ');

/** Whether `map` is `emit(record, 1)` and no more. */
export const emitsOne = (map: unknown): boolean => EMITS_ONE.test(inOneLine(map));

/** Whether `combine`, given two numbers, adds them and no more. */
export const adds = (combine: unknown): boolean => combine === sum || ADDS.test(inOneLine(combine));

/** The only fields of its record that `map` can see, or undefined if it may use the record as a whole. */
export function fieldsReadBy(map: unknown): string[] | undefined {
  const source = sourceOf(map);
  if (INDIRECT.test(source)) return undefined;
  const taken = TAKES_FIELDS.exec(source)?.[1];
  if (taken) return taken.split(',').map((field) => field.split(':')[0]!.trim());
  const [head, record] = TAKES_RECORD.exec(source) ?? [];
  if (!head) return undefined;
  const mention = String.raw`(?<![\p{ID_Continue}$])${record!.replaceAll('$', '\\$')}(?![\p{ID_Continue}$])`;
  const uses = source.slice(head.length).matchAll(new RegExp(`${mention}(?:${FIELD})?`, 'gu'));
  const fields = [...uses].map(([, dotted, quoted]) => dotted ?? quoted);
  // A method, such as `hasOwnProperty`, sees the whole record.
  return fields.every((field) => field !== undefined && !(field in Object.prototype))
    ? (fields as string[])
    : undefined;
}

// Appending to a dataset and replacing it: what the new entry must say, and when it is refused.
import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../../errors.ts';
import { concatenateColumns, misfitAmong } from '../../../formats/typed/widen.ts';
import type { Contents, ReadOptions } from '../../../formats/types.ts';
import { membersOf, type Dataset, type Grantee, type Person } from '../../../storage/catalog/entries.ts';
import { revocationsOf } from '../../../storage/catalog/shares.ts';
import type { Catalog } from '../../../storage/types.ts';
import { isSameOwner, sharesIdOf, shareTargetOf } from '../access/visibility.ts';
import { requireFreeName } from './lookup.ts';

const MEMBERS_MAX = 10_000;
/** These say which files to take and how to decode them, so each upload may have its own. */
const OWN_OPTIONS = ['exclude', 'encoding', 'encodings', 'skipHidden', 'chunkBytes'];

/** What to do if the name is taken. */
export type Existing = 'append' | 'replace';

/** The owner's dataset of that name, if there is one and `existing` allows for it. Otherwise the name must be free. */
export function earlierUnder(
  catalog: Catalog,
  name: string,
  owner: Person,
  existing?: Existing,
): Dataset | undefined {
  const earlier =
    existing &&
    catalog
      .datasets()
      .find((each) => each.name === name && isSameOwner(each.owner, owner) && !each.contents.environment);
  requireFreeName(catalog, name, owner, earlier);
  if (earlier && existing === 'append') requireAppendable(earlier);
  return earlier;
}

function requireAppendable(dataset: Dataset): void {
  const name = dataset.name!;
  if (dataset.job !== undefined) {
    const message = `@${name} is a job's result, so files cannot be appended to it. Store them under another name.`;
    throw new UserError('append-to-result', message, { name });
  }
  if (membersOf(dataset).length < MEMBERS_MAX) return;
  const message = `@${name} is made of ${MEMBERS_MAX} uploads, which is the most. Store these files under a new name, and read both with a glob.`;
  throw new UserError('too-many-appends', message, { name, limit: MEMBERS_MAX });
}

/** The fields of an entry that takes the place of `earlier`, with its shares and these others. */
export function replacing(
  catalog: Catalog,
  earlier: Dataset,
  more: Grantee[],
): Pick<Dataset, 'replaces' | 'sharesOf' | 'sharedWith'> {
  const target = shareTargetOf(catalog, earlier);
  const sharesOf = sharesIdOf(target);
  const changes = catalog.shareChanges(sharesOf);
  const grantees = new Map([...catalog.grantees(target.id), ...more].map((grantee) => [grantee.id, grantee]));
  return {
    replaces: membersOf(earlier),
    sharesOf,
    sharedWith: [...grantees.values()].map((grantee) => ({
      ...grantee,
      after: revocationsOf(grantee.id, changes),
    })),
  };
}

/** The fields of an entry whose files follow those of `earlier`. */
export function appending(catalog: Catalog, earlier: Dataset): Pick<Dataset, 'appendsTo' | 'sharedWith'> {
  const last = catalog.dataset(membersOf(earlier).at(-1)!)!;
  const dataset = last.appendsTo?.dataset ?? last.id;
  return { appendsTo: { dataset, place: (last.appendsTo?.place ?? 0) + 1 }, sharedWith: [] };
}

/** What was asked for, and not found in the files. */
function optionsIn({ reading }: Contents): ReadOptions {
  const { mixed: _, hasHidden: __, ...options } = reading;
  return options;
}

function requireSameOptions(name: string, own: ReadOptions, given: ReadOptions, options: string[]): void {
  const option = (options as (keyof ReadOptions)[]).find(
    (each) => !OWN_OPTIONS.includes(each) && !isDeepStrictEqual(given[each], own[each]),
  );
  if (!option) return;
  const message = `Appended files are read with the options of @${name}, and its "${option}" is not the one given. Leave that out, or store these files under another name.`;
  throw new UserError('append-other-options', message, { name, option });
}

/** The dataset's own options. A format that was only found is found again, so that a mismatch shows. */
export function readingForAppend(
  { name, contents, isFormatChosen }: Dataset,
  asked: ReadOptions,
): ReadOptions {
  const own = optionsIn(contents);
  // Each data frame comes with its types, and those that the dataset has chosen hold.
  const given = Object.fromEntries(
    Object.entries(asked).filter(
      ([option, value]) => value !== undefined && !(option === 'types' && own.types),
    ),
  );
  requireSameOptions(name!, own, given, Object.keys(given));
  return { ...own, format: isFormatChosen ? own.format : undefined, ...given };
}

const formatOf = ({ reading }: Contents): string => (reading.mixed ? 'mixed' : reading.format);

export function requireFit(name: string, earlier: Contents, later: Contents): void {
  const [format, other] = [formatOf(earlier), formatOf(later)];
  const isEmpty = !earlier.typed && later.chunks.every(({ bytes }) => bytes === 0);
  if (format !== other && format !== 'mixed' && !isEmpty) {
    const message = `@${name} holds ${format}, and these files are ${other}. Nothing was appended. If they are ${format} too, add --format ${format}.`;
    throw new UserError('append-other-format', message, { name, format, other });
  }
  // The dataset may have been replaced while these files were read.
  const [own, read] = [optionsIn(earlier), optionsIn(later)];
  requireSameOptions(name, own, { ...read, format: own.format }, Object.keys({ ...own, ...read }));
  if (earlier.typed && later.typed) requireColumnsFit(name, [earlier, later]);
}

/** Typed tables that hold a column in ways that no type covers would silently make text of it. */
export function requireColumnsFit(name: string, [first, ...rest]: Contents[]): void {
  let whole: Pick<Contents, 'typed' | 'chunks'> = first!;
  for (const later of rest) {
    const [known, misfit] = misfitAmong(whole.typed!.columns, later.typed!.columns) ?? [];
    if (known && misfit) {
      const message = `The column "${known.name}" of @${name} is ${known.type}, which does not go with the ${misfit.type} of the later files. Cast it first, or keep them apart.`;
      throw new UserError('column-misfit', message, {
        name,
        column: known.name,
        type: known.type,
        other: misfit.type,
      });
    }
    whole = { chunks: [], typed: { version: 1, columns: concatenateColumns([whole, later]) } };
  }
}

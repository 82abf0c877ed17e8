// Globs over the names of datasets, in which `*` stands for any text.
import { UserError } from '../../../errors.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Catalog } from '../../../storage/types.ts';
import { isSameOwner, type Viewer } from '../access/visibility.ts';
import { directoryOf } from '../people/directory.ts';
import { foldName } from '../people/names.ts';
import { datasetCalled, datasetsMeant, visibleDatasets } from './lookup.ts';

/** With no backtracking, so that no glob is slow. */
function fits(glob: string, name: string): boolean {
  const [first, ...rest] = glob.split('*');
  const last = rest.pop();
  if (last === undefined) return glob === name;
  if (!name.startsWith(first!)) return false;
  let at = first!.length;
  for (const piece of rest) {
    at = name.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return name.slice(at).endsWith(last);
}

/** A name that really has a `*` goes first. */
export const isGlob = (catalog: Catalog, text: string, viewer: Viewer): boolean =>
  text.includes('*') && datasetsMeant(catalog, text, viewer).length === 0;

/**
 * In the order of their names: the viewer's own, or else those that `PERSON/GLOB` means. Failing both, and unless
 * `strictly`, those of the one other person who has any.
 */
export function datasetsMatching(
  catalog: Catalog,
  glob: string,
  viewer: Viewer,
  strictly = false,
): Dataset[] {
  if (!isGlob(catalog, glob, viewer)) return [datasetCalled(catalog, glob, viewer)];
  const visible = visibleDatasets(catalog, viewer);
  const named = visible.filter(({ name }) => fits(glob, name!));
  const slash = glob.indexOf('/');
  const isPersons = ({ name, owner }: Dataset): boolean =>
    slash > 0 &&
    fits(foldName(glob.slice(0, slash)), foldName(directoryOf(catalog).shown(owner).name)) &&
    fits(glob.slice(slash + 1), name!);
  const found = [
    named.filter(({ owner }) => isSameOwner(owner, viewer.person)),
    visible.filter(isPersons),
    !strictly && named.every(({ owner }) => isSameOwner(owner, named[0]!.owner)) ? named : [],
  ].find(({ length }) => length > 0);
  if (found) return found.sort((a, b) => Buffer.compare(Buffer.from(a.name!), Buffer.from(b.name!)));
  const message = `No dataset of yours matches "${glob}". For somebody else's, write PERSON/${glob}. See them with: labreduce ls`;
  throw new UserError('no-dataset-matches', message, { glob });
}

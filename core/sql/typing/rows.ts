// Takes a table's rows from any source, a cell at a time, for their columns' profiles and for the spool.
import { UserError } from '../../errors.ts';
import { COLUMNS_MAX } from '../../formats/export/table-rows.ts';
import { cellText, isPlainObject } from '../../formats/json/json.ts';
import { nameKey } from '../../formats/typed/kinds.ts';
import { RowSourceWriter } from '../../formats/typed/row-sources.ts';
import type { ColumnFindings } from '../../formats/typed/table.ts';
import { ORIGIN, type Origin } from './examine.ts';
import { Profile, type Place } from './profile.ts';
import type { Spool } from './spool.ts';

/** A column, and its cell in the row that is being read. */
export class Slot {
  readonly name: string;
  /** JSON's fields are found even if they are not wanted, so that a mistake in a name can be told of the nearest. */
  readonly isWanted: boolean;
  profile: Profile;
  /** As in `ColumnFindings`. */
  marks = '';
  /** Undefined for no cell. */
  bytes: Buffer | undefined;
  start = 0;
  end = 0;
  origin: Origin = ORIGIN.written;
  nested: unknown;
  /** The last row that had this column, and by what name. */
  row = -1;
  key = '';

  constructor(name: string, isWanted: boolean, profile: Profile) {
    this.isWanted = isWanted;
    this.name = name;
    this.profile = profile;
  }

  set(bytes: Buffer, start: number, end: number, origin: Origin): void {
    this.bytes = start === end && origin === ORIGIN.written ? undefined : bytes;
    this.start = start;
    this.end = end;
    this.origin = origin;
  }

  setText(text: string, origin: Origin): void {
    const bytes = Buffer.from(text);
    this.set(bytes, 0, bytes.length, origin);
  }

  setValue(value: unknown, textOrigin: Origin): void {
    if (value === null || value === undefined) this.bytes = undefined;
    else if (typeof value === 'string') this.setText(value, textOrigin);
    else if (Array.isArray(value) || isPlainObject(value)) {
      this.nested = value;
      this.setText(cellText(value), ORIGIN.nested);
    } else if (typeof value === 'object')
      this.setText(cellText(value), ArrayBuffer.isView(value) ? ORIGIN.text : ORIGIN.quoted);
    else {
      const isDouble = typeof value === 'number' && !Number.isSafeInteger(value);
      this.setText(cellText(value), isDouble ? ORIGIN.double : ORIGIN.literal);
    }
  }
}

export const tooManyColumns = (file: string): UserError =>
  new UserError('too-many-columns', `${file} has over ${COLUMNS_MAX} columns. Read it as lines.`, {
    file,
    limit: COLUMNS_MAX,
    field: 'format',
  });

/** Gives a table's names so that no two differ only in case. A name that is made up is never a real column's. */
export function distinctNames(names: string[]): string[] {
  const real = new Set(names.map(nameKey));
  const taken = new Set<string>();
  return names.map((given) => {
    let name = given;
    for (let copy = 2; taken.has(nameKey(name)) || (name !== given && real.has(nameKey(name))); copy++)
      name = `${given}_${copy}`;
    taken.add(nameKey(name));
    return name;
  });
}

export class Rows implements Place {
  file = '';
  line = 0;
  /** Since the last `takeFindings`. */
  count = 0;
  readonly slots: Slot[] = [];
  readonly sources = new RowSourceWriter();
  readonly #byKey = new Map<string, Slot>();
  readonly #byName = new Map<string, Slot>();
  readonly #wanted: Set<string> | undefined;
  readonly #spool: Spool | undefined;
  #row = 0;

  /** The `known` columns come first. With `only`, no others are read. */
  constructor({ known = [], only }: { known?: string[]; only?: string[] }, spool?: Spool) {
    this.#wanted = only && new Set(only.map(nameKey));
    this.#spool = spool;
    for (const [index, name] of distinctNames(known).entries())
      if (this.isWanted(name)) this.#byName.set(known[index]!, this.#slotByKey(name));
  }

  isWanted(name: string): boolean {
    return this.#wanted?.has(nameKey(name)) ?? true;
  }

  /** The columns of a header. */
  slotsOf(names: string[]): (Slot | undefined)[] {
    const distinct = distinctNames(names);
    const known = names.map((name) => this.#byName.get(name));
    // A file may have `a` and `A` in another order than the first file did.
    if (known.every(Boolean)) return known;
    return distinct.map((name) => (this.isWanted(name) ? this.#slotByKey(name) : undefined));
  }

  /** The column of a field of this row. `guess` is its column in an earlier row. */
  slotOf(key: string, guess = this.#byName.get(key)): Slot {
    let slot = guess;
    for (let copy = 1; !slot || (slot.row === this.#row && slot.key !== key); copy++) {
      const name = key.replaceAll('\0', '').toWellFormed() || 'column';
      slot = this.#slotByKey(copy === 1 ? name : `${name}_${copy}`);
      if (this.#byName.size < 2 * COLUMNS_MAX) this.#byName.set(key, slot);
    }
    slot.row = this.#row;
    if (slot.key !== key) slot.key = key;
    return slot;
  }

  /** Ends the row whose cells have been set. */
  add(): void {
    const spool = this.#spool;
    for (const slot of this.slots) {
      if (!slot.isWanted) continue;
      const { bytes, start, end, origin, profile } = slot;
      spool?.addCell(bytes, start, end);
      if (bytes === undefined) continue;
      slot.bytes = undefined;
      if (origin === ORIGIN.nested) profile.addNested(slot.nested, bytes, start, end);
      else profile.add(bytes, start, end, origin);
    }
    spool?.endRow();
    if (spool) this.sources.add(this.count, this);
    this.count++;
    this.#row++;
  }

  /** Forgets the cells that have been set, and the columns after the first `width`. */
  drop(width: number): void {
    const dropped = new Set(this.slots.splice(width));
    for (const slots of dropped.size > 0 ? [this.#byKey, this.#byName] : [])
      for (const [key, slot] of slots) if (dropped.has(slot)) slots.delete(key);
    for (const slot of this.slots) slot.bytes = undefined;
    this.#row++;
  }

  takeFindings(): ColumnFindings[] {
    const findings = this.slots.map((slot, index) => {
      const { name, marks, profile } = slot;
      slot.profile = new Profile(this, index);
      return {
        name,
        marks,
        bytes: 0,
        ...(!slot.isWanted && { isUnread: true }),
        ...profile.finish(this.count),
      };
    });
    this.count = 0;
    return findings;
  }

  #slotByKey(name: string): Slot {
    const known = this.#byKey.get(nameKey(name));
    if (known) return known;
    if (this.slots.length >= COLUMNS_MAX) throw tooManyColumns(this.file);
    const slot = new Slot(name, this.isWanted(name), new Profile(this, this.slots.length));
    this.#byKey.set(nameKey(name), slot);
    this.slots.push(slot);
    return slot;
  }
}

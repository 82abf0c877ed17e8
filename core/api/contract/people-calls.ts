import * as z from 'zod';

export const PEOPLE_MAX = 5000;
export const CLASS_LIST_BYTES_MAX = 4_000_000;
export const PASSPHRASE_LENGTH_MIN = 8;

const name = z.string().min(1).max(200);
const secret = z.string().max(1000);

/** All but the first four are for admins. */
export const peopleSchemas = {
  /**
   * Give `passphrase`, or at first `code` and `newPassphrase`. A right code without a new passphrase, in either
   * field, is refused with `new-passphrase-needed`, so a form can start with one field. The other refusals are
   * `wrong-passphrase`, `too-many-tries` and `short-passphrase`. It ends the session that the caller had.
   */
  login: z.object({
    name,
    passphrase: secret.optional(),
    code: secret.optional(),
    newPassphrase: secret.optional(),
    /** For the app's window: the session ends after `SignedIn.idleMs` without `keepSignedIn`, an upload or a download. */
    window: z.boolean().default(false),
  }),
  /** Ends the caller's session. This and `login` work with a session that has ended; all else is refused with `session-ended`. */
  logout: z.object({}),
  /** Stands in for the caller's session in a page's address. */
  pagePass: z.object({}),
  /** Says that somebody is using the window. */
  keepSignedIn: z.object({}),
  people: z.object({}),
  /** A name that is on the list already only joins the group. */
  addPeople: z.object({ names: z.array(name).min(1).max(PEOPLE_MAX), group: name.optional() }),
  /** A class list: a CSV file or a workbook, in base64. Everybody in it also joins `group`. */
  importPeople: z.object({
    fileName: z.string().min(1).max(255),
    base64: z.base64(),
    group: name.optional(),
    /** The column of names, if it is not to be found by its header. */
    column: name.optional(),
    sheet: name.optional(),
    encoding: z.string().max(40).optional(),
  }),
  /** Makes a new code, and ends the passphrase and every session. */
  resetPerson: z.object({ name }),
  /** With `group`, only takes the person out of that group. */
  removePerson: z.object({ name, group: name.optional() }),
  /** For a person, for each member of a group, or with neither for all but admins. `default` follows the wider setting again. */
  setQuota: z.object({
    name: name.optional(),
    group: name.optional(),
    quota: z.union([z.int().min(0), z.enum(['none', 'default'])]),
  }),
};

/** What somebody stores, in bytes. A null quota is no limit. */
export interface Use {
  usedBytes: number;
  quotaBytes: number | null;
}

export interface SignedIn {
  /** The session is a window's own, and not the OS account's. */
  window: boolean;
  /** It ends after this long without use. */
  idleMs: number;
}

export interface PersonSummary extends Use {
  id: string;
  name: string;
  groups: string[];
  /** False while their one-time code is unused. */
  hasPassphrase: boolean;
}

/** The only time that a code is shown. */
export interface NewCode {
  name: string;
  code: string;
}

export interface Enrolled {
  added: (NewCode & { groups: string[] })[];
  /** Those who were on the list already. They keep their passphrases. */
  existing: string[];
}

export interface PeopleAnswers {
  /** `session` goes in `Credentials.session`. */
  login: { session: string; name: string };
  logout: null;
  pagePass: string | null;
  keepSignedIn: null;
  people: PersonSummary[];
  addPeople: Enrolled;
  /** The headers that the names and the groups were taken from. */
  importPeople: Enrolled & { nameColumns: string[]; groupColumn: string | null };
  resetPerson: NewCode;
  /** What they leave, which stays for the admins and for those it was shared with. */
  removePerson: { name: string; datasets: number; bytes: number };
  setQuota: null;
}

export type PeopleInput<Name extends keyof PeopleAnswers> = z.input<(typeof peopleSchemas)[Name]>;

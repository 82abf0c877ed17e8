import * as z from 'zod';
import type { Problem } from '../../errors.ts';

/** `message` says what was found, in English; `code` and `detail` let the UI translate it. */
export interface Finding extends Problem {
  level: 'ok' | 'note' | 'problem';
  /** What to do about it. */
  advice: string | null;
}

export const doctorSchemas = {
  /** Takes a few seconds, as it tries each PC in both directions. */
  doctor: z.object({}),
};

export interface DoctorAnswers {
  /** Problems first. */
  doctor: Finding[];
}

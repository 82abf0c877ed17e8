// Every group of calls that the node serves, as one table of types.
import type { z } from 'zod';
import type { AdminAnswers, adminSchemas } from '../../core/api/contract/admin-calls.ts';
import type {
  ArrangementAnswers,
  arrangementCallSchemas,
} from '../../core/api/contract/arrangement-calls.ts';
import type { Answers, callSchemas } from '../../core/api/contract/calls.ts';
import type { DemoAnswers, demoCallSchemas } from '../../core/api/contract/demo-calls.ts';
import type { DoctorAnswers, doctorSchemas } from '../../core/api/contract/doctor-calls.ts';
import type { DraftAnswers, draftCallSchemas } from '../../core/api/contract/draft-calls.ts';
import type { DrainAnswers, drainCallSchemas } from '../../core/api/contract/drain-calls.ts';
import type { HandInAnswers, handInCallSchemas } from '../../core/api/contract/hand-in-calls.ts';
import type { PeopleAnswers, peopleSchemas } from '../../core/api/contract/people-calls.ts';
import type { SettingsAnswers, settingsCallSchemas } from '../../core/api/contract/settings-calls.ts';

type Schemas = typeof callSchemas &
  typeof adminSchemas &
  typeof arrangementCallSchemas &
  typeof demoCallSchemas &
  typeof doctorSchemas &
  typeof draftCallSchemas &
  typeof drainCallSchemas &
  typeof handInCallSchemas &
  typeof peopleSchemas &
  typeof settingsCallSchemas;
type AllAnswers = Answers &
  AdminAnswers &
  ArrangementAnswers &
  DemoAnswers &
  DoctorAnswers &
  DraftAnswers &
  DrainAnswers &
  HandInAnswers &
  PeopleAnswers &
  SettingsAnswers;

export type CallName = keyof Schemas;
export type Input<Name extends CallName> = z.input<Schemas[Name]>;
export type Answer<Name extends CallName> = AllAnswers[Name];

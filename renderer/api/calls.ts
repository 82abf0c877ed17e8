// Every group of calls that the node serves, as one table of types.
import type { z } from 'zod';
import type { Answers, callSchemas } from '../../core/api/calls.ts';
import type { DemoAnswers, demoCallSchemas } from '../../core/api/demo-calls.ts';
import type { SettingsAnswers, settingsCallSchemas } from '../../core/api/settings-calls.ts';
import type { Problem } from '../../core/errors.ts';

type None = z.ZodType<object, object>;
type Of<T> = z.ZodType<T, T>;
interface AdminSchemas {
  nearbyClusters: None;
  createCluster: None;
  joinCluster: Of<{ code: string }>;
  invite: None;
  changeJoinCode: None;
  renamePc: Of<{ pc: string; name: string }>;
  pausePc: Of<{ pc: string; paused: boolean }>;
  removePc: Of<{ pc: string }>;
  drain: Of<{ pc: string; draining: boolean }>;
  doctor: None;
}
interface AdminAnswers {
  nearbyClusters: { id: string; name: string; pcs: number }[];
  createCluster: null;
  joinCluster: null;
  invite: { code: string };
  changeJoinCode: { code: string };
  renamePc: null;
  pausePc: null;
  removePc: null;
  drain: null;
  doctor: (Problem & { level: 'ok' | 'warning' | 'problem' })[];
}

type Schemas = typeof callSchemas & typeof settingsCallSchemas & typeof demoCallSchemas & AdminSchemas;

export type CallName = keyof Schemas;
export type Input<Name extends CallName> = z.input<Schemas[Name]>;
export type Answer<Name extends CallName> = (Answers & SettingsAnswers & DemoAnswers & AdminAnswers)[Name];

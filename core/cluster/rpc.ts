import * as z from 'zod';
import { fromProblem, toProblem, UserError, type Problem } from '../errors.ts';
import type { Runtime, Stop } from '../runtime.ts';
import { detailSchema } from '../schemas.ts';
import type { Cluster, NodeId, Topic, View } from './types.ts';

export interface Question<Body, Answer> {
  topic: Topic<{ id: string; body: Body }>;
  answerSchema: z.ZodType<Answer>;
}

export interface AskOptions {
  timeoutMs: number;
  signal?: AbortSignal;
}

/** The most questions that a node may have open, and the most of one kind that it answers at once. */
export const QUESTIONS_MAX = 10_000;

const tooBusy = (): UserError =>
  new UserError('no-answer', 'The cluster has too many requests under way. Try again in a moment.', {
    pc: null,
  });

export const problemSchema: z.ZodType<Problem> = z.object({
  code: z.string(),
  message: z.string(),
  detail: detailSchema.optional().catch(undefined),
});
const replySchema = z.object({
  id: z.string(),
  answer: z.unknown().optional(),
  problem: problemSchema.optional(),
});
type Reply = z.infer<typeof replySchema>;
const replies: Topic<Reply> = { name: 'reply', schema: replySchema };

interface Waiter {
  to: NodeId;
  /** The boot id of the node that was asked, if it was online. */
  boot: string | undefined;
  /** Called with no reply when the peer has gone. */
  settle(reply?: Reply): void;
}

const waitersByCluster = new WeakMap<Cluster, Map<string, Waiter>>();

const bootOf = (view: View, id: NodeId): string | undefined =>
  view.members.find((member) => member.id === id && member.online)?.boot;

function waitersOf(cluster: Cluster): Map<string, Waiter> {
  const known = waitersByCluster.get(cluster);
  if (known) return known;
  const waiters = new Map<string, Waiter>();
  waitersByCluster.set(cluster, waiters);
  cluster.on(replies, (reply, from) => {
    const waiter = waiters.get(reply.id);
    if (waiter?.to === from) waiter.settle(reply);
  });
  cluster.onView((view) => {
    for (const waiter of waiters.values()) {
      if (waiter.boot !== undefined && waiter.boot !== bootOf(view, waiter.to)) waiter.settle();
    }
  });
  return waiters;
}

export function question<Body, Answer>(
  name: string,
  bodySchema: z.ZodType<Body>,
  answerSchema: z.ZodType<Answer>,
): Question<Body, Answer> {
  return { topic: { name, schema: z.object({ id: z.string(), body: bodySchema }) }, answerSchema };
}

/**
 * Asks one member, which may be this one. Rejects with what its handler threw, with the signal's reason, or with
 * the code `no-answer` when time runs out or the member goes offline or restarts. The handler may still have run.
 */
export function ask<Body, Answer>(
  { cluster, runtime }: { cluster: Cluster; runtime: Runtime },
  to: NodeId,
  { topic, answerSchema }: Question<Body, Answer>,
  body: Body,
  { timeoutMs, signal }: AskOptions,
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const waiters = waitersOf(cluster);
    if (waiters.size >= QUESTIONS_MAX) throw tooBusy();
    const id = runtime.newId();
    const finish = (): void => {
      waiters.delete(id);
      stopTimer();
      signal?.removeEventListener('abort', abort);
    };
    const abort = (): void => {
      finish();
      reject(signal?.reason);
    };
    const settle = (reply?: Reply): void => {
      finish();
      if (reply?.problem) return reject(fromProblem(reply.problem));
      const parsed = reply && answerSchema.safeParse(reply.answer);
      if (parsed?.success) return resolve(parsed.data);
      const pc = cluster.view().members.find((member) => member.id === to)?.name ?? null;
      const message = `${pc ?? 'A PC'} did not answer. Check that it is on and connected, then try again.`;
      reject(new UserError('no-answer', message, { pc }, { cause: parsed?.error }));
    };
    const stopTimer = runtime.after(timeoutMs, () => settle());
    signal?.addEventListener('abort', abort);
    waiters.set(id, { to, boot: bootOf(cluster.view(), to), settle });
    cluster.send(to, topic, { id, body }, (error) => settle({ id, problem: toProblem(error) }));
  });
}

/** Answers a question. What the handler throws reaches the asker as a UserError with the same code. */
export function answer<Body, Answer>(
  cluster: Cluster,
  { topic }: Question<Body, Answer>,
  handle: (body: Body, from: NodeId) => Answer | Promise<Answer>,
): Stop {
  let underWay = 0;
  return cluster.on(topic, ({ id, body }, from) => {
    const refuse = (error: unknown): void => cluster.send(from, replies, { id, problem: toProblem(error) });
    if (underWay >= QUESTIONS_MAX) return refuse(tooBusy());
    underWay++;
    void new Promise<Answer>((resolve) => resolve(handle(body, from)))
      .then((value) => cluster.send(from, replies, { id, answer: value }, refuse), refuse)
      .finally(() => underWay--);
  });
}

import type { Answers } from '../../../core/api/contract/calls.ts';
import { counted } from '../shared.ts';

/** What `sql --explain` prints. */
export function stagesText({ stages, columns, indivisible }: Answers['explain']): string {
  const lines = stages.flatMap(({ kind, tasks, tables, reads, sql }, number) => {
    const sources = [
      ...tables,
      ...reads.map(({ stage, whole }) => `${whole ? 'all' : 'a share'} of stage ${stage + 1}`),
    ];
    return [
      `Stage ${number + 1}: ${kind}, ${counted(tasks, 'task')}${sources.length > 0 ? `, reading ${sources.join(', ')}` : ''}`,
      `  ${sql}`,
    ];
  });
  if (indivisible) lines.push(`The query runs as one task, because of ${indivisible}.`);
  return [...lines, `Result: ${columns.map(({ name, type }) => `${name} ${type}`).join(', ')}`].join('\n');
}

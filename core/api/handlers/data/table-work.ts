// Has DuckDB work on a table in this PC's sandbox, for the person who asked.
import type { ParquetReader } from '../../../formats/typed/parquet-survey.ts';
import type { Chunk } from '../../../formats/types.ts';
import type { TableWork } from '../../../sql/render/steps.ts';
import type { StepAnswer } from '../../../worker/executor/local-step.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';

export class TableWorker {
  readonly #services: NodeServices;
  readonly #caller: Caller;

  constructor(services: NodeServices, caller: Caller) {
    this.#services = services;
    this.#caller = caller;
  }

  file(work: TableWork, chunks: Chunk[], files?: string[]): Promise<StepAnswer> {
    const { person, signal } = this.#caller;
    const scans = [chunks.map(({ id }) => id)];
    return this.#services.executor.runStep(
      { step: { op: 'table', work }, scans, files, owner: person.id },
      signal,
    );
  }

  async answer<Value>(work: TableWork, chunks: Chunk[]): Promise<Value> {
    using file = await this.file(work, chunks);
    return await file.json<Value>();
  }
}

export function parquetReader(services: NodeServices, caller: Caller): ParquetReader {
  const worker = new TableWorker(services, caller);
  return {
    unite: (schemas) => worker.answer({ does: 'unite', schemas }, []),
    regroup: (path, name) => worker.file({ does: 'regroup', name }, [], [path]),
  };
}

import { SourceMap, type SourceMapPayload } from 'node:module';
import { Script, type Context } from 'node:vm';
import { describeJob, runTask } from '../../engine/index.ts';
import { UserError } from '../../errors.ts';
import { API_MODULE, sourceName } from '../../job/compile.ts';
import * as api from '../../job/index.ts';
import type { Failure, Program } from '../../job/types.ts';
import { sourceLine, type LoadedJob, type Print } from './language.ts';
import { createRealm } from './realm.ts';

const SCRIPT_NAME = 'labreduce-job.js';
const FRAME = /labreduce-job\.js:(\d+):(\d+)/g;
/** The wrapper has no newline, so that line numbers match the source map. */
const OPENING = `(function (module, exports, require) { 'use strict'; `;

type Module = { exports: { default?: unknown } };
type Instantiate = (module: Module, exports: object, require: (name: string) => unknown) => void;

export function loadJavaScript(program: Program, print: Print): LoadedJob {
  const freshDefinition = moduleLoader(program, print);
  const isDebugged = mapComment(program) !== '';
  return {
    describe: (params) => describeJob(freshDefinition(), params),
    run: (setup, spec, host) => runTask(freshDefinition(), setup, spec, { ...host, isDebugged }),
    locate: locator(program),
  };
}

/**
 * Each call runs the job's file anew and gives what it exports. Optimised code belongs to its realm, so calls
 * share one, unless the job has left a global behind, through which state could pass from task to task.
 */
export function moduleLoader(program: Program, print: Print): () => unknown {
  let current: { realm: Context; globals: number; instantiate: Instantiate } | undefined;
  return () => {
    if (!current || Reflect.ownKeys(current.realm).length !== current.globals) {
      const realm = createRealm(print);
      const script = new Script(`${OPENING}${program.code}\n})\n${mapComment(program)}`, {
        filename: SCRIPT_NAME,
      });
      current = {
        realm,
        globals: Reflect.ownKeys(realm).length,
        instantiate: script.runInContext(realm) as Instantiate,
      };
    }
    const module: Module = { exports: {} };
    current.instantiate.call(undefined, module, module.exports, requireApi);
    return module.exports.default ?? module.exports;
  };
}

function requireApi(name: string): unknown {
  if (name === API_MODULE) return api;
  throw new UserError('job-import', `A job cannot load "${name}" while it runs.`, { name });
}

/** Lets a debugger show the job as it was written. */
function mapComment({ sourceMap, sources }: Program): string {
  const map = JSON.parse(sourceMap ?? '{}') as Partial<SourceMapPayload>;
  if (!map.sourceRoot) return '';
  const sourcesContent = map.sources?.map((file) => sources.find(({ name }) => name === file)?.text ?? null);
  const encoded = Buffer.from(JSON.stringify({ ...map, sourcesContent })).toString('base64');
  return `//# source${'MappingURL'}=data:application/json;base64,${encoded}`;
}

export function locator(program: Program): (thrown: unknown) => Failure['at'] {
  let map: SourceMap | undefined;
  return (thrown) => {
    const stack = (thrown as Partial<Error> | null | undefined)?.stack;
    if (typeof stack !== 'string' || !program.sourceMap) return undefined;
    map ??= new SourceMap(JSON.parse(program.sourceMap) as SourceMapPayload);
    for (const [, line, column] of stack.matchAll(FRAME)) {
      const entry = map.findEntry(Number(line) - 1, Number(column) - 1 - (line === '1' ? OPENING.length : 0));
      if (!('originalSource' in entry)) continue;
      // Frames inside npm packages have no source here, and are passed over.
      const at = sourceLine(program, sourceName(entry.originalSource), entry.originalLine + 1);
      if (at) return at;
    }
    return undefined;
  };
}

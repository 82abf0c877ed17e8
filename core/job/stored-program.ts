import type { Program } from './types.ts';

/** One with packages is wrapped, or a version that knows none would run it again without them. */
export const encodeProgram = (program: Program): Uint8Array =>
  Buffer.from(JSON.stringify(program.environment ? { version: 2, program } : program));

export function decodeProgram(bytes: Uint8Array): Program {
  const stored = JSON.parse(new TextDecoder().decode(bytes)) as Program | { version: 2; program: Program };
  return 'version' in stored ? stored.program : stored;
}

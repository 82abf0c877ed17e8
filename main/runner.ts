// A runner: the guarded process in which job code runs.
import { serve } from '../core/worker/runner/serve.ts';
import { loadProgram } from '../core/worker/languages/load.ts';

// The idle policy recognises LabReduce's own CPU use by this title.
process.title = 'labreduce';
void serve(loadProgram).then(() => process.exit());

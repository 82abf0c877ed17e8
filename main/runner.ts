// A runner: the guarded process in which job code runs. A node starts it with its own process id.
import { serve } from '../core/worker/runner/serve.ts';

// Nodes tell LabReduce's use of the CPU from other programs' by this name.
process.title = 'labreduce';
void serve(Number(process.argv[2])).then(() => process.exit());

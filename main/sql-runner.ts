// A runner for SQL. It is a bundle of its own, so that no other runner loads DuckDB.
import { loadSql } from '../core/worker/languages/sql.ts';
import { serve } from '../core/worker/runner/serve.ts';

// The idle policy recognises LabReduce's own CPU use by this title.
process.title = 'labreduce';
void serve(loadSql).then(() => process.exit());

// This layer is SQL on DuckDB: planner/ divides a query into stages, and tasks/ does one task's work.
// This file is the one DuckDB of a runner. Only runners load it, never a node.
import { DuckDBInstance, DuckDBTypeId, type DuckDBConnection, type Json } from '@duckdb/node-api';
import { literal } from './text.ts';
import { PARTITIONS_MAX } from './limits.ts';

/** DuckDB counts only its buffers against its limit, and the runner is ended if all that it holds passes the task's. */
const BUFFERS_SHARE = 0.75;
/** Merging what has gone to disk takes a buffer for each piece, and with little memory there are many pieces. */
const MERGING_BYTES = 112 * 2 ** 20;
const RETAINED_SHARE = 0.125;

export interface Confinement {
  /** All that a query can read or write. */
  folders: string[];
  spillFolder: string;
  memoryBytes: number;
}

export interface Described {
  name: string;
  type: string;
}

/** DuckDB refused a statement, or could not finish it. */
export class SqlError extends Error {
  override readonly name = 'SqlError';
  /** The message without its kind. */
  readonly reason: string;
  /** Such as `exception_type`, `error_subtype`, `location` and `candidates`. */
  readonly facts: Record<string, string | undefined>;

  constructor(facts: Record<string, string>) {
    super(`${facts.exception_type} Error: ${facts.exception_message}`);
    this.reason = facts.exception_message!;
    this.facts = facts;
  }
}

function rethrow(error: Error): never {
  const json = /\{"exception_type".*/s.exec(error.message)?.[0];
  throw json ? new SqlError(JSON.parse(json) as Record<string, string>) : error;
}

export class Database {
  readonly connection: DuckDBConnection;

  private constructor(connection: DuckDBConnection) {
    this.connection = connection;
  }

  /** One thread, so that a task's rows come in the same order each time. */
  static async open({ folders, spillFolder, memoryBytes }: Confinement): Promise<Database> {
    const instance = await DuckDBInstance.create(':memory:', {
      threads: '1',
      async_threads: '0',
      memory_limit: `${Math.floor(memoryBytes * BUFFERS_SHARE) + MERGING_BYTES}B`,
      // Memory that one task has freed must not count against the next.
      allocator_flush_threshold: `${Math.floor(memoryBytes * RETAINED_SHARE)}B`,
      allocator_bulk_deallocation_flush_threshold: `${Math.floor(memoryBytes * RETAINED_SHARE)}B`,
      temp_directory: spillFolder,
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      enable_external_file_cache: 'false',
    });
    const database = new Database(await instance.connect());
    await database.run(`
      set TimeZone = 'UTC';
      set errors_as_json = true;
      set parquet_metadata_cache = true;
      set partitioned_write_max_open_files = ${PARTITIONS_MAX};
      set enable_progress_bar = true;
      set enable_progress_bar_print = false;
      set allowed_directories = [${folders.map(literal).join()}];
      set enable_external_access = false;
      set lock_configuration = true`);
    return database;
  }

  async run(sql: string): Promise<void> {
    await this.connection.run(sql).catch(rethrow);
  }

  /** Numbers that a double would round, and dates, come as text. */
  async rows<Row extends Json[]>(sql: string, values?: string[]): Promise<Row[]> {
    return (await this.connection.runAndReadAll(sql, values).catch(rethrow)).getRowsJson() as Row[];
  }

  /** Binds a SELECT without running it. */
  async describe(select: string): Promise<Described[]> {
    const rows = await this.rows<[string, string]>(`describe ${select}`);
    return rows.map(([name, type]) => ({ name, type }));
  }

  /** Binds a statement as far as it can without its parameters, and gives the names of those that must be text. */
  async textParameters(sql: string): Promise<Set<string>> {
    const statement = await this.connection.prepare(sql).catch(rethrow);
    const places = Array.from({ length: statement.parameterCount }, (_, index) => index + 1);
    const texts = places.filter((place) => statement.parameterTypeId(place) === DuckDBTypeId.VARCHAR);
    const names = new Set(texts.map((place) => statement.parameterName(place)));
    statement.destroySync();
    return names;
  }

  /** Resolves with how many rows it wrote. */
  async copy(select: string, path: string, options: string): Promise<number> {
    return (await this.connection.run(`copy (${select}) to ${literal(path)} (${options})`).catch(rethrow))
      .rowsChanged;
  }
}

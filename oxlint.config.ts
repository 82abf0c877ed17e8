// The layers of docs/architecture.md, as lint rules.
import { matchesGlob } from 'node:path';
import { defineConfig, type OxlintOverride } from 'oxlint';

interface Ban {
  group?: string[];
  regex?: string;
  message: string;
  allowTypeImports?: boolean;
}

/** Each layer of core/, with the layers that it may import. */
const LAYERS: Record<string, string[]> = {
  formats: [],
  job: ['formats'],
  engine: ['formats', 'job'],
  sql: ['formats', 'job', 'engine'],
  network: [],
  cluster: ['network'],
  storage: ['formats', 'job', 'network', 'cluster'],
  scheduler: ['formats', 'job', 'engine', 'cluster', 'storage'],
  worker: ['formats', 'job', 'engine', 'sql', 'network', 'cluster', 'storage', 'scheduler'],
  api: ['formats', 'job', 'engine', 'sql', 'network', 'cluster', 'storage', 'scheduler', 'worker'],
};

/** Parts of a layer, with the folders whose code they may not import. Types are allowed. */
const PARTS: Record<string, string[]> = {
  'formats/{chunk,records,csv,json,export}/**': ['containers'],
  'engine/codec/**': ['combine', 'task', 'result'],
  'engine/{sort,combine}/**': ['task', 'result'],
  'engine/result/**': ['combine', 'task'],
  'network/discovery/**': ['admission', 'control', 'bulk'],
  'network/control/**': ['admission', 'bulk'],
  'network/bulk/**': ['admission', 'control'],
  'storage/chunks/**': ['disk'],
  'storage/{catalog,replication}/**': ['disk'],
  'scheduler/machine/**': ['master', 'agent', 'journal'],
  'scheduler/journal/**': ['master', 'agent'],
  'scheduler/master/**': ['agent', 'journal'],
  'scheduler/agent/**': ['master'],
  'worker/{runner,languages}/**': [
    'executor',
    'shuffle',
    'idle-policy',
    'storage',
    'scheduler',
    'cluster',
    'network',
  ],
  'api/contract/**': ['server', 'handlers', 'client'],
  'api/client/**': ['server', 'handlers'],
};

/** The simulator runs these, so they reach the world only through ports. */
const BEHIND_PORTS = ['cluster/**', 'scheduler/**', 'storage/{catalog,replication}/**'];

/** Functions from events to effects. They do not wait, and time and chance come in as arguments. */
const PURE = [
  'scheduler/machine/**',
  'cluster/election/{machine,state,leading,following,searching,suspicion}.ts',
  'storage/catalog/catalog-index.ts',
  'storage/replication/{placement,repair-plan}.ts',
  'worker/idle-policy/policy.ts',
];

const NO_PROGRAMS: Ban = {
  group: ['electron', '**/main/**', '**/renderer/**'],
  message: 'core/ runs without Electron, the programs or the UI.',
};
const NO_IO: Ban = {
  regex: '^(node:(fs|net|tls|http|https|dgram|os|child_process|worker_threads|timers|sqlite)|libp2p|@libp2p)',
  message: 'Decisions do no I/O: take a port instead.',
};
const NO_NETWORK: Ban = {
  regex: '^node:(net|tls|http|https|dgram)',
  message: 'The engine knows no network.',
};

const folders = (names: string[]): string[] => names.map((name) => `**/${name}/**`);

/** A later override replaces an earlier one's list, so each carries all that applies to its files. */
function bansFor(files: string): Ban[] {
  const layer = files.split('/')[0]!;
  const allowed = LAYERS[layer]!;
  const others = Object.keys(LAYERS).filter((other) => other !== layer && !allowed.includes(other));
  const example = files.replace(/\{([\w-]+).*\}/, '$1').replace('**', 'file.ts');
  const within = (glob: string): boolean => matchesGlob(example, glob);
  const parts = Object.entries(PARTS).flatMap(([glob, banned]) => (within(glob) ? banned : []));
  return [
    NO_PROGRAMS,
    {
      group: folders(others),
      message: `core/${layer} may import only: ${allowed.join(', ') || 'the top of core/'}.`,
    },
    {
      group: folders(parts),
      allowTypeImports: true,
      message: `core/${files} may not import: ${parts.join(', ')}.`,
    },
    ...(layer === 'engine' ? [NO_NETWORK] : []),
    ...([...BEHIND_PORTS, ...PURE].some(within) ? [NO_IO] : []),
  ].filter(({ group }) => group?.length !== 0);
}

const restrict = (files: string, patterns: Ban[]): OxlintOverride => ({
  files: [files],
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

const layers = Object.keys(LAYERS).map((layer) => `${layer}/**`);
const widestFirst = [...layers, ...Object.keys(PARTS), ...PURE];

export default defineConfig({
  plugins: ['typescript', 'unicorn', 'oxc', 'import'],
  categories: { correctness: 'error' },
  ignorePatterns: ['dist', 'release'],
  rules: {
    'typescript/no-explicit-any': 'error',
    'typescript/explicit-function-return-type': ['error', { allowExpressions: true }],
    'import/no-cycle': 'error',
    eqeqeq: 'error',
    'typescript/return-await': ['error', 'error-handling-correctness-only'],
  },
  overrides: [
    restrict('core/**', [NO_PROGRAMS]),
    ...widestFirst.map((files) => restrict(`core/${files}`, bansFor(files))),
    {
      files: PURE.map((files) => `core/${files}`),
      rules: {
        'oxc/no-async-await': 'error',
        'no-restricted-globals': [
          'error',
          'setTimeout',
          'setInterval',
          'setImmediate',
          'queueMicrotask',
          'performance',
          'process',
          'crypto',
          'Promise',
        ],
        'no-restricted-properties': [
          'error',
          { object: 'Date', property: 'now' },
          { object: 'Math', property: 'random' },
        ],
      },
    },
    restrict('renderer/**', [
      { group: ['**/core/**'], allowTypeImports: true, message: 'The UI takes only types from core/.' },
      { regex: '^(node:|electron$)|/main/', message: 'The UI also runs in a plain browser.' },
    ]),
    {
      files: ['test/**'],
      rules: { 'typescript/explicit-function-return-type': 'off', 'typescript/no-explicit-any': 'off' },
    },
  ],
});

import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const STATE = ['events', 'machines', 'projections'];
const CORE = [...STATE, 'engine', 'diagnosis'];

/** For each folder under src, the others that it may import. */
const MAY_IMPORT = {
  events: [],
  machines: ['events'],
  projections: ['events', 'machines'],
  engine: STATE,
  diagnosis: STATE,
  spool: ['events'],
  tape: ['events'],
  importers: ['events', 'spool'],
  cluster: ['events', 'importers'],
  history: ['events', 'diagnosis', 'importers', 'cluster', 'spool', 'tape', 'exporters'],
  sim: CORE,
  node: [...CORE, 'tape'],
  agent: [...CORE, 'node', 'tape', 'cluster'],
  exporters: [...CORE, 'spool', 'tape'],
  inspector: [...STATE, 'diagnosis'],
  library: [...CORE, 'importers', 'cluster', 'history', 'tape', 'exporters'],
};
const FOLDERS = [...Object.keys(MAY_IMPORT), 'cli', 'web'];

/** These give the same result for the same input: no I/O, clock, timer or chance. */
const PURE = [...CORE, 'sim'];

const purityImports = [
  {
    regex: '^(node:(?!assert)|better-sqlite3|@grpc/|@kubernetes/|@nats-io/)',
    message: 'This layer does no I/O.',
  },
  {
    regex: '^rxjs$',
    importNamePattern: 'Scheduler$|Time$|^(timer|interval|delay|timeout|observeOn|combineLatest)',
    message: 'Projections are synchronous, and deadlines are data.',
  },
];

const purityRules = {
  'no-restricted-globals': [
    'error',
    ...['setTimeout', 'setInterval', 'setImmediate', 'process', 'performance', 'fetch', 'crypto'],
  ],
  'no-restricted-properties': [
    'error',
    { object: 'Date', property: 'now' },
    { object: 'Math', property: 'random' },
    { property: 'localeCompare', message: 'The order must not depend on the locale.' },
  ],
  'no-restricted-syntax': ['error', 'NewExpression[callee.name="Date"][arguments.length=0]'],
};

function layerRules(folder) {
  const forbidden = FOLDERS.filter((other) => ![folder, ...MAY_IMPORT[folder]].includes(other));
  const direction = {
    regex: `^(\\.\\./)+(${forbidden.join('|')})/`,
    message: `src/${folder} may import only: ${MAY_IMPORT[folder].join(', ') || 'itself'}.`,
  };
  const isPure = PURE.includes(folder);
  return {
    files: [`src/${folder}/**`],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [direction, ...(isPure ? purityImports : [])] },
      ],
      ...(isPure ? purityRules : {}),
    },
  };
}

export default tseslint.config(
  { ignores: ['dist', '.cache', 'coverage', 'test/fixtures'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommended],
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    // `types: {} as …` is how XState learns a machine's types; the rule takes it for a no-op.
    files: ['src/machines/*.ts'],
    rules: { '@typescript-eslint/no-unnecessary-type-assertion': 'off' },
  },
  {
    // A table's rows take their types from `Row`; the rule misses that for a function with a body.
    files: ['src/importers/messages/{kubelet,runtimes}/*.ts'],
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'off' },
  },
  ...Object.keys(MAY_IMPORT).map(layerRules),
  {
    files: ['src/web/**', 'src/inspector/view/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: `^node:|^(\\.\\./)+(${FOLDERS.join('|')})/(?!view/|time.js|words.js|search.js|links/forest.js)`,
              message:
                'The browser gets src/web, src/inspector/view, time, words and search of events, and the forest of findings.',
            },
          ],
        },
      ],
    },
  },
);

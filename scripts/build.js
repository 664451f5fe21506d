// Bundles one file a thread into dist/, and the embedding API for `import` and for `require`.
import { build } from 'esbuild';
import { writeApiTypes } from './api-types.js';
import { COMMON_JS, COMPACT, FAST_BUNDLE } from './bundling.js';
import { CARRIED_MODULE, writeCarriedPrograms } from './carried-programs.js';
import { lazyBuiltins } from './lazy-builtins.js';
import { buildLazyParts } from './lazy-parts.js';
import { writeNotices } from './notices.js';

/** Libraries are bundled, so that installing the package fetches nothing and runs no script. */
const SHIPPED = { ...FAST_BUNDLE, packages: 'bundle', metafile: true };

const programs = await build({
  ...SHIPPED,
  entryPoints: {
    cli: 'src/server/cli.ts',
    'sentinel-cli': 'src/server/sentinel-cli.ts',
    'check-cli': 'src/check/cli.ts',
    // Piscina starts its threads from a file of this name beside its own code.
    worker: 'node_modules/piscina/dist/worker.js',
  },
  // It is asked for only to change a thread's priority.
  external: ['@napi-rs/nice'],
  outdir: 'dist',
  sourcemap: true,
});

/** Never `net` in a thread: Node aborts if a socket's handle arrives before that is loaded. */
const RARELY_USED = ['child_process', 'dns', 'dns/promises', 'fs/promises', 'readline', 'stream/promises', 'tls', 'v8'];
const THREAD = { ...SHIPPED, ...COMMON_JS, ...COMPACT, outdir: 'dist', sourcemap: true };
const parts = await buildLazyParts('src/server/core-thread.ts', THREAD);

const threads = await build({
  ...THREAD,
  plugins: [parts.plugin, lazyBuiltins(RARELY_USED)],
  entryPoints: {
    'cached-start': 'src/server/cached-start.ts',
    'core-thread': 'src/server/core-thread.ts',
    'embedded-thread': 'src/server/embed/supervisor/embedded-thread.ts',
    'io-worker': 'src/io-workers/io-worker.ts',
    'writer-process': 'src/persistence/snapshot/writer-process.ts',
    'migration-thread': 'src/persistence/transfer/migration-thread.ts',
    'writer-thread': 'src/server/embed/core/writer-thread.ts',
  },
});

const tasks = await build({ ...THREAD, format: 'cjs', entryPoints: ['src/persistence/rdb/decoding-task.ts'] });

writeNotices(FAST_BUNDLE.absWorkingDir, [programs.metafile, tasks.metafile, threads.metafile, ...parts.metafiles]);
writeCarriedPrograms(FAST_BUNDLE.absWorkingDir, [threads.metafile, ...parts.metafiles]);

const { absWorkingDir, platform, target } = FAST_BUNDLE;
const RUNNERS = ['jest', 'node-test', 'vitest'];
const kitOf = (runners) => Object.fromEntries(runners.map((name) => [name, `src/server/embed/kit/${name}.ts`]));
const index = 'src/server/embed/index.ts';
const api = {
  ...COMPACT,
  absWorkingDir,
  platform,
  target,
  bundle: true,
  packages: 'external',
  external: [CARRIED_MODULE],
  outdir: 'dist',
  plugins: [lazyBuiltins([...RARELY_USED, 'crypto', 'net', 'vm'])],
};
await build({ ...api, format: 'esm', entryPoints: { index, ...kitOf(RUNNERS) } });
// vitest itself cannot be required.
await build({ ...api, ...COMMON_JS, format: 'cjs', entryPoints: { index, ...kitOf(['jest', 'node-test']) } });
await writeApiTypes(absWorkingDir, RUNNERS);

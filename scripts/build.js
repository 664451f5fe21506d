// Bundles one file a thread into dist/.
import { build } from 'esbuild';
import { FAST_BUNDLE } from './bundling.js';

await build({
  ...FAST_BUNDLE,
  entryPoints: {
    cli: 'src/server/cli.ts',
    'sentinel-cli': 'src/server/sentinel-cli.ts',
    'core-thread': 'src/server/core-thread.ts',
    'io-worker': 'src/io-workers/io-worker.ts',
    'migration-thread': 'src/persistence/transfer/migration-thread.ts',
  },
  outdir: 'dist',
  sourcemap: true,
});

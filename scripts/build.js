// Bundles one file a thread into dist/. Bundling inlines constants across modules and shortens a thread's start.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: {
    cli: 'src/server/cli.ts',
    'core-thread': 'src/server/core-thread.ts',
    'io-worker': 'src/io-workers/io-worker.ts',
  },
  outdir: 'dist',
  bundle: true,
  packages: 'external',
  platform: 'node',
  target: 'node20',
  format: 'esm',
  minifySyntax: true,
  sourcemap: true,
  logLevel: 'warning',
});

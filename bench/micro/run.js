// Bundles the micro-benchmarks the way that the server is bundled, since that changes their speed, and runs them.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL('cases.ts', import.meta.url))],
  tsconfigRaw: { compilerOptions: { useDefineForClassFields: false } },
  bundle: true,
  platform: 'node',
  format: 'esm',
  minifySyntax: true,
  write: false,
});
await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

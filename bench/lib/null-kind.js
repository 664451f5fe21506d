import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { FAST_BUNDLE } from '../../scripts/bundling.js';

/** The server that stores nothing, bundled as redthread is, as a kind for `withServers`. */
export async function nullKind(outfile = fileURLToPath(new URL('../.cache/null-server.mjs', import.meta.url))) {
  await build({ ...FAST_BUNDLE, entryPoints: ['bench/lib/null-server.js'], outfile });
  return { name: 'no store', command: [process.execPath, outfile], cold: true, storesNothing: true };
}

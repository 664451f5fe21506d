/**
 * Lets the embedding API work inside an application's bundle, where the files that its threads run are not beside it.
 *
 * The API imports `carried.cjs`, which requires the text of all those programs. Every bundler follows that `require`,
 * and takes the text along. Node, Bun and Deno never reach it: their `module` has a `filename`, and a bundler's has none.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

/** Only the command line runs these, or a host that has the files. */
const NOT_EMBEDDED = ['cached-start', 'decoding-pool.lazy', 'io-worker', 'writer-process'];

export const CARRIED_MODULE = '*/carried.cjs';

/** `metafiles` are those of the builds of the threads and their lazy parts. */
export function writeCarriedPrograms(root, metafiles) {
  const texts = metafiles
    .flatMap(({ outputs }) => Object.keys(outputs).filter((path) => path.endsWith('.cjs')))
    .map((path) => [basename(path, '.cjs'), readFileSync(join(root, path), 'utf8')])
    .filter(([name]) => !NOT_EMBEDDED.includes(name))
    .map(([name, text]) => [name, text.replace(/^\/\/# sourceMappingURL=.*$/m, '')]);
  const write = (name, text) => writeFileSync(join(root, 'dist', name), `${text}\n`);
  write('carried-texts.cjs', `module.exports = ${JSON.stringify(Object.fromEntries(texts))};`);
  write('carried.cjs', "exports.carriedTexts = module.filename ? undefined : require('./carried-texts.cjs');");
}

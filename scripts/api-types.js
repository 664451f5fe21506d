// Writes the package's types: those of src/server/embed/, with one option for each row of the directive table.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { build } from 'esbuild';

const TYPES_BY_SYNTAX = {
  'yes | no': "boolean | 'yes' | 'no'",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a template type.
  integer: 'number | `${number}`',
};

function typeOf({ syntax, takesWords, mayLackQuotes, hasNoEffect }) {
  if (takesWords || mayLackQuotes || hasNoEffect) return 'DirectiveValue';
  if (Object.hasOwn(TYPES_BY_SYNTAX, syntax)) return TYPES_BY_SYNTAX[syntax];
  const choices = syntax.split(' | ');
  if (choices.length === 1 || choices.some((choice) => !/^[\w-]+$/.test(choice))) return 'string | number';
  const isSwitch = choices.includes('yes') || choices.includes('no');
  return [...choices.map((choice) => `'${choice}'`), ...(isSwitch ? ['boolean'] : [])].join(' | ');
}

async function loadDirectives(root) {
  const entryPoints = ['src/config/directives/index.ts'];
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints,
    bundle: true,
    platform: 'node',
    write: false,
  });
  const loaded = { exports: {} };
  compileFunction(outputFiles[0].text, ['module', 'require'])(loaded, createRequire(import.meta.url));
  return loaded.exports.directives;
}

function declareDirectives(directives) {
  const properties = Object.entries(directives).flatMap(([name, directive]) =>
    [name, ...(directive.aliases ?? [])].map(
      (spelling) =>
        `  /** ${directive.summary.replaceAll('*/', '*\\/')} */\n  '${spelling}'?: ${typeOf(directive)} | undefined;`,
    ),
  );
  return `/** The directives of redis.conf. */\nexport interface Directives {\n${properties.join('\n')}\n}`;
}

/** `runners` are the names of the test kit's entry points. */
export async function writeApiTypes(root, runners) {
  const read = (name) => readFileSync(join(root, 'src/server/embed', name), 'utf8');
  const directives = declareDirectives(await loadDirectives(root));
  const api = read('api.d.ts').replace(
    /^import type \{ Directives.*\n\nexport type \{ Directives \};/m,
    () => directives,
  );
  for (const [types, code] of [
    ['d.ts', 'js'],
    ['d.cts', 'cjs'],
  ]) {
    writeFileSync(join(root, `dist/index.${types}`), api);
    for (const runner of runners) {
      writeFileSync(
        join(root, `dist/${runner}.${types}`),
        read('kit/kit.d.ts').replace('../api.d.ts', `./index.${code}`),
      );
    }
  }
}

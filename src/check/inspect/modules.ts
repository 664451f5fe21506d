import type { Inspection } from './inspection.ts';

/**
 * The modules that come with Redis 8 and with Valkey. They do nothing until their commands are called, and so show
 * among the commands and types if they matter. Any other can act with no command: on logins, events or a timer.
 */
const STOCK_MODULES = ['bf', 'json', 'lua', 'rejson', 'search', 'timeseries', 'vectorset'];

/** An index is no key, so a walk over the keys does not meet it. */
async function inspectIndexes({ server, model, findings }: Inspection): Promise<void> {
  if (model.command('ft.create')) return;
  for (const index of await server.connection.call<string[]>('FT._LIST')) {
    findings.obstacles.push({
      area: 'modules',
      subject: index,
      problem: `There is a search index, ${index}. redthread has no search, and cannot load a snapshot with an index.`,
      remedy: 'Keep the indexed data on a server of its own, or drop the index with FT.DROPINDEX.',
    });
  }
}

export async function inspectModules(inspection: Inspection): Promise<void> {
  const { server, findings } = inspection;
  // Unlike MODULE LIST, this needs no administrator.
  const text = await server.connection.call<string>('INFO', 'modules');
  const names = [...text.matchAll(/^module:name=([^,\r]+)/gm)].map(([, name]) => name);
  for (const name of names) {
    if (STOCK_MODULES.includes(name.toLowerCase())) continue;
    findings.obstacles.push({
      area: 'modules',
      subject: name,
      problem: `The module ${name} is loaded, and redthread does not have it.`,
      remedy: `If nothing needs it, run MODULE UNLOAD ${name} and remove its loadmodule line.`,
    });
  }
  if (names.includes('search')) await inspectIndexes(inspection);
}

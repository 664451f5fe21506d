import type { Inspection } from './inspection.ts';

/**
 * The modules that come with Redis 8 and with Valkey. They do nothing until their commands are called, and so show
 * among the commands and types if they matter. Any other can act with no command: on logins, events or a timer.
 */
const STOCK_MODULES = ['bf', 'json', 'lua', 'rejson', 'search', 'timeseries', 'vectorset'];
const FIRST_SEARCH_WITH_VAMANA = 80200;

/** An index is no key, so a walk over the keys does not meet it. */
async function inspectIndexes({ server, findings }: Inspection): Promise<void> {
  const { connection } = server;
  for (const index of await connection.call<string[]>('FT._LIST')) {
    const words = [await connection.call<string[]>('FT.INFO', index)].flat(4).map(String);
    if (!words.some((word, at) => word === 'algorithm' && words[at + 1] === 'SVS-VAMANA')) continue;
    findings.obstacles.push({
      area: 'modules',
      subject: index,
      problem: `The search index ${index} uses SVS-VAMANA. redthread lacks that, and cannot load a snapshot with it.`,
      remedy: 'Drop the index with FT.DROPINDEX, and create it again with HNSW.',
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
  if (Number(/^module:name=search,ver=(\d+)/m.exec(text)?.[1]) >= FIRST_SEARCH_WITH_VAMANA)
    await inspectIndexes(inspection);
}

/** The directives as the old server runs with them, which CONFIG SET or its command line may have made differ from its file. */
import { Config, type ConfigLine } from '../../config/config.ts';
import { toMap } from '../remote/remote-server.ts';
import { Refusal } from '../remote/reply-parser.ts';
import { complaintOf, noteIfInert } from './config-file.ts';
import type { Inspection } from './inspection.ts';

/** Those whose loss clients would notice, or pay for with their data. Their defaults are the same in every version. */
const VITAL = ['requirepass', 'maxmemory', 'maxmemory-policy', 'appendonly', 'notify-keyspace-events'];
const ORIGIN = 'CONFIG GET';

function noteDrift({ findings }: Inspection, live: Config, file: Config): void {
  for (const name of VITAL) {
    if (live.settings.get(name)?.text === file.settings.get(name)?.text) continue;
    findings.notes.push({
      area: 'directives',
      subject: name,
      problem: `The server runs with another ${name} than the file gives.`,
      remedy: "Put the one that you mean in redthread's file. Replication does not carry it.",
    });
  }
}

/** Returns the configuration that the acceptable values make. With a `file`, the server need not answer. */
export async function inspectDirectives(inspection: Inspection, file: Config | undefined): Promise<Config | undefined> {
  const { server, findings } = inspection;
  const reply = await server.connection.ask<string[]>('CONFIG', 'GET', '*');
  if (reply instanceof Refusal) {
    const problem = `${server.label} refused CONFIG GET: ${reply.message}`;
    const remedy = file ? 'Only the file was checked.' : 'Give the path of its config file after the URL.';
    (file ? findings.notes : findings.unchecked).push({ area: 'directives', subject: 'CONFIG', problem, remedy });
    return undefined;
  }
  const { settings } = new Config();
  const accepted: ConfigLine[] = [];
  const unknown: string[] = [];
  // An empty value is how CONFIG GET shows that there is no such line.
  for (const words of [...toMap<string>(reply)].filter(([, value]) => value)) {
    const [name] = words;
    const line = { words, origin: ORIGIN };
    const problem = complaintOf(() => new Config([line]));
    if (!problem) {
      accepted.push(line);
    } else if (!settings.has(name)) {
      unknown.push(name);
    } else if (!findings.obstacles.some(({ area, subject }) => area === 'directives' && subject === name)) {
      const remedy = 'Make sure that nothing depends on this value, and change it with CONFIG SET.';
      findings.obstacles.push({ area: 'directives', subject: name, problem, remedy });
    }
  }
  const live = new Config(accepted);
  if (file) noteDrift(inspection, live, file);
  else for (const { words } of accepted) noteIfInert(live, words[0], ORIGIN, findings);
  if (!file) {
    const shown =
      unknown.length > 0 ? ` The server has some that redthread does not know: ${unknown.sort().join(', ')}.` : '';
    findings.notes.push({
      area: 'directives',
      subject: 'config file',
      problem: `No config file was given, and CONFIG GET does not show every line of one.${shown}`,
      remedy: 'Give its path after the URL.',
    });
  }
  return live;
}

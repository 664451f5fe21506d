import { Config } from '../../config/config.ts';
import type { Findings } from '../findings.ts';
import { Model } from '../model.ts';
import type { RemoteServer } from '../remote/remote-server.ts';
import { inspectDatabases, inspectMemory, type Room } from './capacity.ts';
import { inspectCommands } from './commands.ts';
import { type ConfigFile, inspectConfigFile } from './config-file.ts';
import { type DataSummary, inspectData } from './data.ts';
import { inspectDirectives } from './directives.ts';
import { inspectFunctions } from './functions.ts';
import type { Inspection } from './inspection.ts';
import { inspectModules } from './modules.ts';
import { inspectOptions, type Sampling } from './options.ts';
import { inspectUsers } from './users.ts';

/** The directives that choose how a value is kept, and so how much memory it takes. */
const ENCODING_DIRECTIVE = /-max-(?:listpack|intset)-|^stream-node-max-/;

export interface Request {
  readonly configPath?: string;
  readonly room: Room;
  readonly sampling?: Sampling;
}

function noteServer({ server, findings }: Inspection): void {
  const note = (subject: string, problem: string, remedy: string) =>
    findings.notes.push({ area: 'server', subject, problem, remedy });
  if (server.version < 6.2) {
    note('version', `${server.product} has no FAILOVER.`, 'Stop the writes before you promote redthread.');
  }
  if (server.version < 7.2) {
    note('way back', `${server.product} cannot follow redthread.`, 'The way back is to Redis 7.2 or later.');
  }
  if (server.mode === 'cluster') {
    note('cluster', 'This is one node of a cluster, and only its keys were read.', 'Check every master.');
  } else if (server.facts.get('role') === 'slave') {
    note('replica', "This is a replica, which does not see its master's reads or users.", 'Check the master too.');
  }
}

/** A user that was made with ACL SETUSER and never saved would be missing. */
function inspectUnsavedUsers({ findings }: Inspection, names: readonly string[], file: ConfigFile): void {
  const saved = new Set(['default', ...file.userNames]);
  const unsaved = names.filter((name) => !saved.has(name));
  if (file.config.get('aclfile') !== '' || unsaved.length === 0) return;
  findings.obstacles.push({
    area: 'users',
    subject: unsaved.join(', '),
    problem: `The server has users that the file does not give redthread: ${unsaved.join(', ')}.`,
    remedy: 'Replication does not carry users. Run CONFIG REWRITE on the old server, and copy the file again.',
  });
}

/** Looks for all that would keep this server's clients and data from moving to redthread. */
export async function inspect(
  server: RemoteServer,
  request: Request,
  findings: Findings,
): Promise<DataSummary | undefined> {
  const inspection = { server, model: new Model(), findings };
  noteServer(inspection);
  await findings.attempt('modules', () => inspectModules(inspection));
  const inUse = await findings.attempt('commands', () => inspectCommands(inspection));
  await findings.attempt('options', () => inspectOptions(inspection, inUse ?? [], request.sampling));
  await findings.attempt('functions', () => inspectFunctions(inspection));

  const userNames = await findings.attempt('users', () => inspectUsers(inspection));
  const file = request.configPath === undefined ? undefined : inspectConfigFile(request.configPath, findings);
  if (file) inspectUnsavedUsers(inspection, userNames ?? [], file);
  const live = await inspectDirectives(inspection, file?.config);
  const config = file?.config ?? live ?? new Config();
  inspectDatabases(inspection, config);

  for (const [name, { text }] of config.settings) {
    if (ENCODING_DIRECTIVE.test(name)) inspection.model.run('CONFIG', 'SET', name, text);
  }
  const data = await findings.attempt('types', () => inspectData(inspection));
  if (data) inspectMemory(inspection, data.estimatedBytes, request.room, config);
  return data;
}

import { encodeUtf8 } from '../../../bytes/text.ts';
import type { SentinelOptions } from '../api.d.ts';
import type { Instance } from './instance.ts';
import { checkCount, type Fleet, sharedOptions, waitForAll, waitForSync, waitUntil } from './topology.ts';

/** A Sentinel waits twice this before it tries again after a split vote. */
const FAILOVER_TIMEOUT_MS = 3000;
/** Sentinels record what they learn in their own config files, and have the servers do the same. */
const TRAITS = { hasConfigFile: true };

export interface Group {
  readonly name: string;
  readonly servers: readonly Instance[];
  readonly sentinels: readonly Instance[];
}

export async function formGroup(fleet: Fleet, given: SentinelOptions): Promise<Group> {
  const { replicas = 1, sentinels: count = 3, name = 'mymaster', downAfterMs = 1000, ...rest } = given;
  checkCount('replicas', replicas, 0);
  checkCount('sentinels', count, 1);
  const options = sharedOptions(rest, 1 + replicas + count);
  const [master] = await fleet.launch(1, options, TRAITS);
  const { host, port } = master.whereabouts;
  const followers = await fleet.launch(replicas, { ...options, replicaof: [host, port] }, TRAITS);
  await waitForSync(followers);

  const statements = [
    ['monitor', name, host, port, Math.floor(count / 2) + 1],
    ['down-after-milliseconds', name, downAfterMs],
    ['failover-timeout', name, FAILOVER_TIMEOUT_MS],
    ...(options.requirepass ? [['auth-pass', name, String(options.requirepass)]] : []),
  ];
  const { seed, loglevel, logfile } = options;
  const watching = { seed, loglevel, logfile, 'sentinel-mode': true, sentinel: statements };
  const sentinels = await fleet.launch(count, watching, TRAITS);

  const ask = (subject: string): string[] => ['sentinel', subject, encodeUtf8(name)];
  const knowsPeers = (state: string): boolean => state.includes(`num-other-sentinels\n${count - 1}\n`);
  await waitForAll('the Sentinels know each other', sentinels, ask('master'), knowsPeers);
  const knowsReplicas = (states: string): boolean => states.split('master-link-status\nok').length - 1 === replicas;
  await waitForAll('the Sentinels know the replicas', sentinels, ask('replicas'), knowsReplicas);
  return { name, servers: [master, ...followers], sentinels };
}

export function findMaster(fleet: Fleet, group: Group): Promise<Instance> {
  const { name } = group;
  const side = fleet.majoritySide(group.sentinels);
  const [servers, sentinels] = [group.servers, group.sentinels].map((all) => all.filter((node) => side.includes(node)));
  const opinionOf = (sentinel: Instance) => sentinel.query('sentinel', 'get-master-addr-by-name', encodeUtf8(name));
  return waitUntil('the Sentinels agree on a running master', async () => {
    const answers = await Promise.all(sentinels.map((sentinel) => opinionOf(sentinel).catch(() => undefined)));
    const opinions = new Set(answers.filter((answer) => answer !== undefined));
    const named = servers.find(({ whereabouts: { host, port } }) => opinions.has(`${host}\n${port}`));
    const info = await named?.query('info', 'replication').catch(() => undefined);
    return opinions.size === 1 && info?.includes('role:master') && named;
  });
}

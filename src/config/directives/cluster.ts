import { isIP } from 'node:net';
import { lowerCaseAscii } from '../../bytes/slice.ts';
import { INT64_MAX } from '../../numbers/int64.ts';
import type { Directive } from '../directive.ts';
import { boolean, ConfigError, choice, INT32_MAX, integer, size, text } from '../directive.ts';

/** The field for an address in a bus packet has 46 bytes, and ends with a NUL. */
const MAX_ADDRESS_LENGTH = 45;
const MAX_NAME_LENGTH = 255;

export const HOSTNAME = /^[A-Za-z0-9.-]*$/;
/** It stands unquoted in nodes.conf, in a list of `name=value` with commas between. */
export const HUMAN_NAME = /^[\w./`\x80-\xff-]*$/;

function checkHostname(name: string, maxLength = MAX_NAME_LENGTH): void {
  if (name.length > maxLength) throw new ConfigError(`Hostnames must be less than ${maxLength + 1} characters`);
  if (!HOSTNAME.test(name)) {
    throw new ConfigError('Hostnames may only contain alphanumeric characters, hyphens or dots');
  }
}

const PORT = { default: 0, min: 0, max: 65535 };

const SLOT_METRICS = ['cpu', 'net', 'mem'] as const;
export type SlotMetric = (typeof SLOT_METRICS)[number];

const slotMetrics: Directive<readonly SlotMetric[]> = {
  default: [],
  summary: 'What CLUSTER SLOT-STATS measures beside the number of keys. `mem` can be switched on only at start.',
  syntax: 'yes | no | [cpu] [net] [mem]',
  takesWords: true,
  parse(given) {
    const words = given.map(lowerCaseAscii);
    const known = ['no', 'yes', ...SLOT_METRICS];
    if (words.length === 0 || !words.every((word) => known.includes(word))) {
      throw new ConfigError(`argument(s) must be one of the following: ${known.join(', ')}`);
    }
    return SLOT_METRICS.filter((metric) => words.includes(metric) || words.includes('yes'));
  },
  format: (metrics) => (metrics.length === SLOT_METRICS.length ? 'yes' : metrics.join(' ') || 'no'),
};

export const clusterDirectives = {
  'cluster-enabled': boolean({ default: false, immutable: true, summary: 'Makes this server a node of a cluster.' }),
  'cluster-config-file': text({
    default: 'nodes.conf',
    immutable: true,
    summary: 'The file in which the node keeps its view of the cluster. No two nodes can share one.',
    check(path) {
      if (path === '') throw new ConfigError("cluster-config-file can't be empty");
    },
  }),
  'cluster-port': integer({
    ...PORT,
    immutable: true,
    summary: 'The port of the bus between nodes. 0 means the port for clients plus 10000.',
  }),
  'cluster-node-timeout': integer({
    default: 15000,
    min: 0,
    max: INT64_MAX,
    summary: 'Milliseconds without an answer before a node is suspected of having failed.',
  }),
  'cluster-ping-interval': integer({
    default: 0,
    min: 0,
    max: INT64_MAX,
    hidden: true,
    summary: 'Milliseconds without news of a node before it is pinged. 0 means half of `cluster-node-timeout`.',
  }),
  'cluster-replica-validity-factor': integer({
    default: 10,
    min: 0,
    max: INT32_MAX,
    aliases: ['cluster-slave-validity-factor'],
    summary: 'A replica that lost its master so many node timeouts ago does not stand for election. 0 sets no limit.',
  }),
  'cluster-replica-no-failover': boolean({
    default: false,
    aliases: ['cluster-slave-no-failover'],
    summary: "Keeps this replica from taking its master's place, except by CLUSTER FAILOVER.",
  }),
  'cluster-manual-failover-timeout': integer({
    default: 5000,
    min: 1,
    max: INT32_MAX,
    summary: 'Milliseconds after which CLUSTER FAILOVER is given up.',
  }),
  'cluster-allow-replica-migration': boolean({
    default: true,
    summary: 'Lets a spare replica move to a master with none, and a master follow the node that took its last slot.',
  }),
  'cluster-migration-barrier': integer({
    default: 1,
    min: 0,
    max: INT32_MAX,
    summary: 'How many working replicas must stay with a master when one of its replicas moves.',
  }),
  'cluster-require-full-coverage': boolean({
    default: true,
    summary: 'Takes the whole cluster down while any slot has no working master.',
  }),
  'cluster-allow-reads-when-down': boolean({
    default: false,
    summary: "Serves reads of this node's slots while the cluster is down.",
  }),
  'cluster-allow-pubsubshard-when-down': boolean({
    default: true,
    summary: "Serves the shard channels of this node's slots while the cluster is down.",
  }),
  'cluster-blacklist-ttl': integer({
    default: 60,
    min: 0,
    max: INT32_MAX,
    summary: 'Seconds after CLUSTER FORGET in which gossip cannot bring the node back.',
  }),
  'cluster-link-sendbuf-limit': size({
    default: 0,
    min: 0,
    max: INT64_MAX,
    summary: 'A bus link is opened anew when this much is waiting to be sent on it. 0 sets no limit.',
  }),
  'cluster-slot-stats-enabled': slotMetrics,
  'cluster-slot-migration-handoff-max-lag-bytes': size({
    default: 1024 * 1024,
    min: 0,
    max: INT64_MAX,
    summary: 'The source of a migration pauses writes and hands its slots over once the destination is this close.',
  }),
  'cluster-slot-migration-write-pause-timeout': integer({
    default: 10_000,
    min: 0,
    max: INT64_MAX,
    summary: 'Milliseconds for which the source of a migration may pause all writes.',
  }),
  'cluster-slot-migration-sync-buffer-drain-timeout': integer({
    default: 60_000,
    min: 0,
    max: INT64_MAX,
    hidden: true,
    summary: 'Milliseconds after which a migration fails if its destination cannot catch up with the writes.',
  }),
  'cluster-slot-migration-max-archived-tasks': integer({
    default: 32,
    min: 1,
    max: INT32_MAX,
    hidden: true,
    summary: 'How many ended migrations CLUSTER MIGRATION STATUS remembers.',
  }),
  'cluster-announce-ip': text({
    default: '',
    summary: 'The address at which others reach this node, if that is not the one it connects from.',
    check(address) {
      if (!isIP(address) || address.length > MAX_ADDRESS_LENGTH) checkHostname(address, MAX_ADDRESS_LENGTH);
    },
  }),
  'cluster-announce-port': integer({ ...PORT, summary: 'The port that clients are told, in place of `port`.' }),
  'cluster-announce-tls-port': integer({ ...PORT, summary: 'The port that clients are told, in place of `tls-port`.' }),
  'cluster-announce-bus-port': integer({ ...PORT, summary: 'The bus port that other nodes are told.' }),
  'cluster-announce-hostname': text({
    default: '',
    summary: 'The hostname that clients are told.',
    check: checkHostname,
  }),
  'cluster-announce-human-nodename': text({
    default: '',
    summary: 'A name for this node in the logs of all nodes.',
    check(name) {
      if (name.length > MAX_NAME_LENGTH || !HUMAN_NAME.test(name)) {
        throw new ConfigError('Announced human node name contained invalid character');
      }
    },
  }),
  'cluster-preferred-endpoint-type': choice({
    default: 'ip',
    of: ['ip', 'hostname', 'unknown-endpoint'],
    summary: 'How redirections and CLUSTER SLOTS name a node.',
  }),
};

import { boolean, choice, INT32_MAX, integer, size } from '../directive.ts';

const EVICTION_POLICIES = [
  'volatile-lru',
  'volatile-lfu',
  'volatile-random',
  'volatile-ttl',
  'volatile-lrm',
  'allkeys-lru',
  'allkeys-lfu',
  'allkeys-random',
  'allkeys-lrm',
  'noeviction',
] as const;
export type EvictionPolicy = (typeof EVICTION_POLICIES)[number];

export const MAX_EVICTION_SAMPLES = 64;

const unlinks = (occasion: string) =>
  boolean({
    default: false,
    summary: `Whether replicas get UNLINK, not DEL, for a key ${occasion}. Here, both free a large value in the background.`,
  });

export const keyspaceDirectives = {
  maxmemory: size({
    default: 0,
    min: 0,
    max: 2n ** 64n - 1n,
    summary:
      'The limit on `used_memory`, unless the [memory ceiling](operations.md#memory) is lower. With 0, nothing is evicted, and writes are refused at the ceiling.',
  }),
  'maxmemory-policy': choice({
    default: 'noeviction',
    of: EVICTION_POLICIES,
    summary: 'Which keys are evicted at `maxmemory`. When there are none to evict, writes are refused.',
  }),
  'maxmemory-samples': integer({
    default: 5,
    min: 1,
    max: MAX_EVICTION_SAMPLES,
    summary: 'How many keys the LRU, LRM and LFU policies look at for each one that they evict.',
  }),
  'maxmemory-eviction-tenacity': integer({
    default: 10,
    min: 0,
    max: 100,
    summary:
      'How long eviction may hold up a command before it goes on in the background. 10 is 0.5 ms; 100 is no limit.',
  }),
  'replica-ignore-maxmemory': boolean({
    default: true,
    aliases: ['slave-ignore-maxmemory'],
    summary: 'Whether a replica leaves eviction to its master.',
  }),
  'lfu-log-factor': integer({
    default: 10,
    min: 0,
    max: INT32_MAX,
    summary: "The higher this is, the more uses it takes to raise a key's LFU counter.",
  }),
  'lfu-decay-time': integer({
    default: 1,
    min: 0,
    max: INT32_MAX,
    summary: "The minutes without use that lower a key's LFU counter by one. With 0 it never falls.",
  }),
  'active-expire-effort': integer({
    default: 1,
    min: 1,
    max: 10,
    summary: "The share of a busy server's time that may go to removing expired keys: from 25% at 1 to 43% at 10.",
  }),
  'key-memory-histograms': boolean({
    default: false,
    summary:
      'Whether `INFO keysizes` also counts keys by their memory. As in Redis, it can be turned on only at start.',
  }),
  'lazyfree-lazy-eviction': unlinks('that is evicted'),
  'lazyfree-lazy-expire': unlinks('that expires'),
  'lazyfree-lazy-server-del': unlinks('that SPOP, SET or RESTORE removes'),
  'lazyfree-lazy-user-del': boolean({
    default: false,
    summary: 'Has no effect: a large value that DEL removes is always freed in the background.',
  }),
  'lazyfree-lazy-user-flush': boolean({
    default: false,
    summary: 'Whether FLUSHDB and FLUSHALL free memory in the background when given neither SYNC nor ASYNC.',
  }),
};

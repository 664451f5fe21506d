import type { Call } from '../core/command/call.ts';
import { type Declaration, type Family, Flag, family } from '../core/command/command.ts';
import { helpFor } from '../core/command/command-table.ts';
import { SYNTAX_ERROR } from '../core/command/errors.ts';
import { keyAt } from '../core/command/key-specs.ts';
import { Options, parsed } from '../core/command/options.ts';
import type { ReplyValue } from '../core/command/reply.ts';
import type { Executor } from '../core/execution/executor.ts';
import { humanBytes } from '../core/execution/info-numbers.ts';
import { type MemoryReport, ratio, reportMemory } from './info/memory-report.ts';

/** Sizes are counted and never sampled, so the number is only checked. */
const USAGE_OPTIONS = new Options({
  samples: parsed((args, at) => {
    if (args.integer(at) < 0) throw SYNTAX_ERROR;
  }),
});

const HOLDERS = [
  'replication.backlog',
  'clients.slaves',
  'clients.normal',
  'cluster.links',
  'aof.buffer',
  'lua.caches',
  'functions.caches',
] as const;

/** MEMORY DOCTOR mentions nothing smaller. */
const NOTABLE_BYTES = 64 * 1024 ** 2;

function fraction(part: number, whole: number): ReplyValue {
  return (reply) => reply.double(ratio(part, whole));
}

function excess(name: string, outerBytes: number, innerBytes: number): Record<string, ReplyValue> {
  return { [`${name}.ratio`]: fraction(outerBytes, innerBytes), [`${name}.bytes`]: outerBytes - innerBytes };
}

function statsOf(report: MemoryReport): ReplyValue {
  const { memory, tables, keyCount, datasetBytes, allocatedBytes, activeBytes, residentBytes, rssBytes } = report;
  const { usedBytes, peakBytes } = memory;
  const { heapBytes } = report;
  return {
    'peak.allocated': peakBytes,
    'total.allocated': usedBytes,
    'startup.allocated': 0,
    ...Object.fromEntries(HOLDERS.map((holder) => [holder, memory.bytesOf(holder)])),
    ...Object.fromEntries(
      tables.map(({ index, keysBytes, expiryBytes }) => [
        `db.${index}`,
        { 'overhead.hashtable.main': keysBytes, 'overhead.hashtable.expires': expiryBytes },
      ]),
    ),
    'overhead.total': report.overheadBytes,
    'keys.count': keyCount,
    'keys.bytes-per-key': Math.floor(ratio(usedBytes, keyCount)),
    'dataset.bytes': datasetBytes,
    'dataset.percentage': fraction(datasetBytes * 100, usedBytes),
    'peak.percentage': fraction(usedBytes * 100, peakBytes),
    'allocator.allocated': allocatedBytes,
    'allocator.active': activeBytes,
    'allocator.resident': residentBytes,
    ...excess('allocator-fragmentation', activeBytes + heapBytes, allocatedBytes + heapBytes),
    ...excess('allocator-rss', residentBytes + heapBytes, activeBytes + heapBytes),
    ...excess('rss-overhead', rssBytes, residentBytes + heapBytes),
    fragmentation: fraction(rssBytes, usedBytes),
    'fragmentation.bytes': rssBytes - usedBytes,
  };
}

function diagnose({ memory, allocatedBytes, residentBytes }: MemoryReport, alarms: readonly string[]): string {
  const suspects: [sizeBytes: number, finding: string][] = [
    [residentBytes - allocatedBytes, 'of the arena holds no data. Compaction gives that back in the background'],
    [memory.bytesOf('clients.normal'), 'is in the buffers of clients. CLIENT LIST shows whose'],
    [memory.bytesOf('clients.slaves'), 'is waiting to be sent to replicas, which are falling behind'],
    [memory.bytesOf('lua.caches'), 'is taken by cached scripts. Pass values as arguments, not in the text'],
  ];
  const findings = suspects
    .filter(([sizeBytes]) => sizeBytes > Math.max(NOTABLE_BYTES, allocatedBytes / 4))
    .map(([sizeBytes, finding]) => `${humanBytes(sizeBytes)} ${finding}.\n`);
  return (
    [...alarms.map((alarm) => `${alarm}\n`), ...findings].join('') ||
    'Nothing is amiss with the memory of this server.\n'
  );
}

function describeArena({ allocatedBytes, activeBytes, residentBytes }: MemoryReport): string {
  return `In blocks: ${allocatedBytes}\nIn slabs in use: ${activeBytes}\nTaken from the OS: ${residentBytes}\n`;
}

function reporter(name: string, summary: string, answer: (call: Call, report: MemoryReport) => void): Declaration {
  return {
    name: `memory|${name}`,
    arity: 2,
    flags: Flag.None,
    since: '4.0.0',
    tips: ['nondeterministic_output', 'request_policy:all_shards', 'response_policy:special'],
    syntax: '',
    summary,
    run: (call) => answer(call, reportMemory(call.keyspace)),
  };
}

export function memoryCommands(executor: Executor, purge: () => void, findAlarms: () => string[]): Family {
  return family({ group: 'server', categories: [] }, [
    {
      name: 'memory',
      arity: -2,
      flags: Flag.None,
      since: '4.0.0',
      syntax: '',
      summary: 'Tells where the memory goes.',
    },
    {
      name: 'memory|usage',
      arity: -3,
      flags: Flag.Readonly,
      keys: [keyAt(2, 'RO')],
      since: '4.0.0',
      syntax: 'key [SAMPLES count]',
      summary: 'Gives the bytes that a key and its value take.',
      run({ db, args, reply }) {
        USAGE_OPTIONS.read(args, 3);
        executor.settleRecords();
        reply.value(db.inspect(args.bytes(2))?.sizeBytes ?? null);
      },
    },
    reporter('stats', 'Breaks the memory in use down.', ({ reply }, report) => reply.value(statsOf(report))),
    reporter(
      'doctor',
      'Names a limit that memory is near, and what takes much memory beside the data.',
      ({ reply }, report) => reply.verbatim(diagnose(report, findAlarms())),
    ),
    reporter('malloc-stats', 'Gives the totals of the arena.', ({ reply }, report) =>
      reply.verbatim(describeArena(report)),
    ),
    {
      name: 'memory|purge',
      arity: 2,
      flags: Flag.None,
      since: '4.0.0',
      tips: ['request_policy:all_shards', 'response_policy:all_succeeded'],
      syntax: '',
      summary: 'Starts a compaction, however little it can gain.',
      run({ reply }) {
        purge();
        reply.ok();
      },
    },
    helpFor('memory', '4.0.0'),
  ]);
}

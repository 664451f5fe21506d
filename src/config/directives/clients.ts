import { lowerCaseAscii } from '../../bytes/slice.ts';
import type { Rows } from '../directive.ts';
import { ConfigError, type Directive, INT32_MAX, integer, parseSize } from '../directive.ts';

/** A limit of 0 is no limit. */
export interface OutputLimit {
  readonly hardBytes: number;
  readonly softBytes: number;
  readonly softSeconds: number;
}

export type OutputClass = 'normal' | 'slave' | 'pubsub';

const MEGABYTE = 1024 * 1024;
const WORDS_PER_CLASS = 4;
const OUTPUT_CLASSES = new Map<string, OutputClass>([
  ['normal', 'normal'],
  ['slave', 'slave'],
  ['replica', 'slave'],
  ['pubsub', 'pubsub'],
]);

function limitRows(limits: Readonly<Record<OutputClass, OutputLimit>>): Rows {
  return Object.entries(limits).map(([name, { hardBytes, softBytes, softSeconds }]) => [
    name,
    ...[hardBytes, softBytes, softSeconds].map(String),
  ]);
}

const outputLimits: Directive<Readonly<Record<OutputClass, OutputLimit>>> = {
  default: {
    normal: { hardBytes: 0, softBytes: 0, softSeconds: 0 },
    slave: { hardBytes: 256 * MEGABYTE, softBytes: 64 * MEGABYTE, softSeconds: 60 },
    pubsub: { hardBytes: 32 * MEGABYTE, softBytes: 8 * MEGABYTE, softSeconds: 60 },
  },
  summary: 'A client is closed when its unread output reaches the hard size, or stays at the soft size for so long.',
  syntax: 'normal | replica | pubsub hard soft seconds …',
  takesWords: true,
  parse(words, current) {
    if (words.length % WORDS_PER_CLASS !== 0) {
      throw new ConfigError('Wrong number of arguments in buffer limit configuration.');
    }
    const limits = { ...current };
    for (let at = 0; at < words.length; at += WORDS_PER_CLASS) {
      const [name, hard, soft, seconds] = words.slice(at, at + WORDS_PER_CLASS);
      const outputClass = OUTPUT_CLASSES.get(lowerCaseAscii(name));
      if (!outputClass) throw new ConfigError('Invalid client class specified in buffer limit configuration.');
      const [hardBytes, softBytes] = [parseSize(hard), parseSize(soft)];
      if (hardBytes === undefined || softBytes === undefined || !/^\d+$/.test(seconds)) {
        throw new ConfigError('Error in hard, soft or soft_seconds setting in buffer limit configuration.');
      }
      limits[outputClass] = {
        hardBytes: Number(hardBytes),
        softBytes: Number(softBytes),
        softSeconds: Number(seconds),
      };
    }
    return limits;
  },
  format: (limits) => limitRows(limits).flat().join(' '),
  partsOf: limitRows,
};

/** The classes that `A` stands for. Those of modules and arrays are accepted, and never occur. */
const COMMON_EVENTS = [...'g$lshzxetda'];
/** In the order in which CONFIG GET shows them. */
const EVENT_LETTERS = [...'g$lshzxetdnaocKEmSTIV'];

const keyspaceEvents: Directive<ReadonlySet<string>> = {
  default: new Set(),
  summary:
    'Which changes to keys are published, and whether by key (`K`), by event (`E`), or with the fields of a hash (`S`, `T`, `I`, `V`).',
  syntax: 'letters',
  parse([word]) {
    const letters = [...word].flatMap((letter) => (letter === 'A' ? COMMON_EVENTS : letter));
    if (letters.every((letter) => EVENT_LETTERS.includes(letter))) return new Set(letters);
    throw new ConfigError("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.");
  },
  format(letters) {
    const given = EVENT_LETTERS.filter((letter) => letters.has(letter));
    if (!COMMON_EVENTS.every((letter) => letters.has(letter))) return given.join('');
    return `A${given.filter((letter) => !COMMON_EVENTS.includes(letter)).join('')}`;
  },
};

const clientMemory: Directive<{ readonly amount: number; readonly isPercentage: boolean }> = {
  default: { amount: 0, isPercentage: false },
  summary: 'When all connections together hold more memory than this, the largest are closed. 0 is no limit.',
  syntax: 'size | percentage of maxmemory',
  parse([word]) {
    if (/^\d+%$/.test(word)) {
      const amount = Number.parseInt(word, 10);
      if (amount > 100) throw new ConfigError('percentage argument must be less or equal to 100');
      return { amount, isPercentage: true };
    }
    const bytes = parseSize(word);
    if (bytes === undefined) throw new ConfigError('argument must be a memory or percent value');
    return { amount: Number(bytes), isPercentage: false };
  },
  format: ({ amount, isPercentage }) => (isPercentage ? `${amount}%` : String(BigInt(amount))),
};

export const clientDirectives = {
  timeout: integer({
    default: 0,
    min: 0,
    max: INT32_MAX,
    summary:
      'Closes a connection that has been idle for so many seconds, unless it is waiting or listening. 0 is never.',
  }),
  'maxmemory-clients': clientMemory,
  'notify-keyspace-events': keyspaceEvents,
  'tracking-table-max-keys': integer({
    default: 1_000_000,
    min: 0,
    max: 2n ** 63n - 1n,
    summary: 'How many keys are tracked for client-side caches. Past that, the oldest are invalidated. 0 is 8 million.',
  }),
  'client-output-buffer-limit': outputLimits,
};

import { lowerCaseAscii } from '../../bytes/slice.ts';
import { ConfigError, type Directive, parseSize } from '../directive.ts';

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
  format: (limits) =>
    Object.entries(limits)
      .map(([name, limit]) => `${name} ${limit.hardBytes} ${limit.softBytes} ${limit.softSeconds}`)
      .join(' '),
};

export const clientDirectives = {
  'client-output-buffer-limit': outputLimits,
};

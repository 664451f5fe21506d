/** For experiments with the threads. docs/benchmarks.md shows how to measure what they change. */
import { ConfigError, type Directive, INT32_MAX, integer, size } from '../directive.ts';

const KILOBYTE = 1024;
const MEGABYTE = 1024 * KILOBYTE;

function powerOfTwo(directive: Directive<number>): Directive<number> {
  return {
    ...directive,
    parse(words, current, isRepeat) {
      const value = directive.parse(words, current, isRepeat);
      if (!Number.isInteger(Math.log2(value))) throw new ConfigError('argument must be a power of two, such as 512kb');
      return value;
    },
  };
}

export const tuningDirectives = {
  'io-ring-size': powerOfTwo(
    size({
      default: MEGABYTE,
      // A record can take a quarter of a ring, and a frame of replies is one record.
      min: 256 * KILOBYTE,
      max: 256 * MEGABYTE,
      immutable: true,
      summary: "The size of each of a worker's two rings: a power of two from 256kb to 256mb.",
    }),
  ),
  'io-request-batch-reads': integer({
    default: 0,
    min: 0,
    max: 1024,
    summary:
      'After so many reads, up to 1,024, a worker passes the requests on to the core. With 0 it first reads every socket that is ready.',
  }),
  'io-reply-batch-size': size({
    default: 60 * KILOBYTE,
    min: 1,
    max: 16 * MEGABYTE,
    summary:
      'Once a thread has about so many bytes of replies waiting, from 1 to 16mb, the core sends them without waiting for the end of its turn.',
  }),
  'io-linger-microseconds': integer({
    default: 0,
    min: 0,
    max: 10_000,
    summary:
      'How long, up to 10,000, a thread with no work looks for more before it sleeps. That saves wake-ups and burns CPU.',
  }),
  'latency-stage-sampling': integer({
    default: 0,
    min: 0,
    max: INT32_MAX,
    summary: 'Times the stages of one read in so many, for `LATENCY STAGES` and `LATENCY TIMELINE`. 0 turns that off.',
  }),
};

import { INT64_MAX } from '../../numbers/int64.ts';
import { boolean, ConfigError, type Directive, INT32_MAX, integer } from '../directive.ts';

/** INFO repeats them for every command. */
const MAX_PERCENTILES = 100;

const percentiles: Directive<readonly number[]> = {
  default: [50, 99, 99.9],
  summary: 'The percentiles that INFO latencystats shows.',
  syntax: 'percentile …',
  takesWords: true,
  parse: (words) =>
    words
      .filter((word) => word !== '')
      .map((word, index) => {
        if (index === MAX_PERCENTILES) throw new ConfigError(`at most ${MAX_PERCENTILES} percentiles can be shown`);
        if (!/^-?(?:\d+(?:\.\d*)?|\.\d+)$/.test(word)) {
          throw new ConfigError('Invalid latency-tracking-info-percentiles parameters');
        }
        if (Number(word) < 0 || Number(word) > 100) {
          throw new ConfigError('latency-tracking-info-percentiles parameters should sit between [0.0,100.0]');
        }
        return Number(word);
      }),
  format: (values) => values.join(' '),
};

export const operationsDirectives = {
  'slowlog-log-slower-than': integer({
    default: 10000,
    min: -1,
    max: INT64_MAX,
    aliases: ['commandlog-execution-slower-than'],
    summary: 'Microseconds that a command must take to enter the slow log. -1 turns it off.',
  }),
  'slowlog-max-len': integer({
    default: 128,
    min: 0,
    max: INT64_MAX,
    aliases: ['commandlog-slow-execution-max-len'],
    summary: 'How many commands the slow log keeps.',
  }),
  'slowlog-entry-max-argc': integer({
    default: 32,
    min: 2,
    max: INT32_MAX,
    summary: 'How many arguments of a command the slow log keeps.',
  }),
  'slowlog-entry-max-string-len': integer({
    default: 128,
    min: 1,
    max: INT64_MAX,
    summary: 'How many bytes of an argument the slow log keeps.',
  }),
  'commandlog-request-larger-than': integer({
    default: -1,
    min: -1,
    max: INT64_MAX,
    summary:
      'Bytes that a request must have to enter `COMMANDLOG`. -1 turns that off, which spares measuring every command.',
  }),
  'commandlog-large-request-max-len': integer({
    default: 128,
    min: 0,
    max: INT64_MAX,
    summary: 'How many commands with a large request `COMMANDLOG` keeps.',
  }),
  'commandlog-reply-larger-than': integer({
    default: -1,
    min: -1,
    max: INT64_MAX,
    summary:
      'Bytes that a reply must have to enter `COMMANDLOG`. -1 turns that off, which spares measuring every command.',
  }),
  'commandlog-large-reply-max-len': integer({
    default: 128,
    min: 0,
    max: INT64_MAX,
    summary: 'How many commands with a large reply `COMMANDLOG` keeps.',
  }),
  'latency-monitor-threshold': integer({
    default: 0,
    min: 0,
    max: INT64_MAX,
    summary: 'Milliseconds that a pause must last for LATENCY to record it. 0 turns that off.',
  }),
  'latency-tracking': boolean({ default: true, summary: 'Keeps a histogram of durations for each command.' }),
  'latency-tracking-info-percentiles': percentiles,
};

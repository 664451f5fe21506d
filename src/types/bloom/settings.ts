/** The arguments that shape a new Bloom filter. BF.RESERVE and BF.INSERT word their refusals differently. */

import { Slice } from '../../bytes/slice.ts';
import type { Config } from '../../config/config.ts';
import { MAX_FILTER_CAPACITY, MAX_FILTER_EXPANSION } from '../../config/directives/probabilistic.ts';
import type { Args } from '../../core/command/args.ts';
import { CommandError, SYNTAX_ERROR, wrongArgumentCount } from '../../core/command/errors.ts';
import { flag, Options, parsed } from '../../core/command/options.ts';
import { parseDouble } from '../../numbers/double.ts';
import { UNKNOWN_ARGUMENT } from '../probabilistic/handling.ts';
import type { BloomSettings } from './bloom-filter.ts';

/** A higher rate is accepted, and gets this one. */
const MAX_ERROR_RATE = 0.25;

const BAD_RATE = new CommandError('ERR bad error rate');
const RATE_OUT_OF_RANGE = new CommandError('ERR error rate must be in the range (0.000000, 1.000000)');
const BAD_CAPACITY = new CommandError('ERR bad capacity');
const BAD_EXPANSION = new CommandError('ERR bad expansion');

export function defaultBloomSettings(config: Config): BloomSettings {
  const errorRate = Math.min(parseDouble(Slice.of(config.get('bf-error-rate'))) as number, MAX_ERROR_RATE);
  return { errorRate, capacity: config.get('bf-initial-size'), expansion: config.get('bf-expansion-factor') };
}

function readErrorRate(args: Args, at: number, malformed: CommandError, outOfRange = malformed): number {
  const rate = args.double(at, malformed);
  if (rate <= 0 || rate >= 1) throw outOfRange;
  return Math.min(rate, MAX_ERROR_RATE);
}

function requireRange(name: string, value: number, min: number, max: number): number {
  if (value < min || value > max) throw new CommandError(`ERR ${name} must be in the range [${min}, ${max}]`);
  return value;
}

const RESERVE_OPTIONS = new Options(
  { expansion: parsed((args, at) => args.integer(at, BAD_EXPANSION)), nonscaling: flag() },
  { unknown: (args, at) => (args.is(at, 'expansion') ? new CommandError('ERR no expansion') : SYNTAX_ERROR) },
);

export function readReservation(args: Args, config: Config): BloomSettings {
  const errorRate = readErrorRate(args, 2, BAD_RATE, RATE_OUT_OF_RANGE);
  const capacity = requireRange('capacity', args.integer(3, BAD_CAPACITY), 1, MAX_FILTER_CAPACITY);
  const { nonscaling, expansion = nonscaling ? 0 : config.get('bf-expansion-factor') } = RESERVE_OPTIONS.read(args, 4);
  if (nonscaling && expansion !== 0) throw new CommandError('Nonscaling filters cannot expand');
  return { errorRate, capacity, expansion: requireRange('expansion', expansion, 0, MAX_FILTER_EXPANSION) };
}

const INSERT_OPTIONS = new Options({
  capacity: parsed((args, at) => args.integerBetween(at, 1, MAX_FILTER_CAPACITY, new CommandError('Bad capacity'))),
  error: parsed((args, at) => readErrorRate(args, at, new CommandError('Bad error rate'))),
  expansion: parsed((args, at) => args.integerBetween(at, 0, MAX_FILTER_EXPANSION, new CommandError('Bad expansion'))),
  nocreate: flag(),
  nonscaling: flag(),
});

/** There are no settings if the filter must not be created. */
export function readInsertion(args: Args, config: Config): { itemsAt: number; settings: BloomSettings | undefined } {
  const options = INSERT_OPTIONS.readLeading(args, 2);
  const itemsAt = INSERT_OPTIONS.end + 1;
  if (itemsAt >= args.count) throw wrongArgumentCount('bf.insert');
  if (!args.is(itemsAt - 1, 'items')) throw UNKNOWN_ARGUMENT;
  const defaults = defaultBloomSettings(config);
  const settings = {
    errorRate: options.error ?? defaults.errorRate,
    capacity: options.capacity ?? defaults.capacity,
    expansion: options.nonscaling ? 0 : (options.expansion ?? defaults.expansion),
  };
  return { itemsAt, settings: options.nocreate ? undefined : settings };
}

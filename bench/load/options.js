// The options that describe a load, for every command that runs the generator.
import { refuse, text } from '../lib/options.js';
import { createRequests, PRESETS } from './mix.js';

const USUAL = { preset: 'cache', valueBytes: '100' };

export const MIX_OPTIONS = {
  preset: text(),
  command: { type: 'string', multiple: true },
  fill: text(),
  zipf: text(),
};

export const LOAD_OPTIONS = {
  options: {
    ...MIX_OPTIONS,
    keys: text('100000'),
    'value-bytes': text(),
    rate: text(),
    arrivals: text('poisson'),
    depth: text('1'),
    replay: { type: 'boolean' },
    connections: text('50'),
    threads: text('1'),
    seconds: text('10'),
  },
  counts: ['keys', 'depth', 'connections', 'threads'],
  amounts: ['rate', 'seconds'],
};

export const LOAD_USAGE = `How much:
  --rate N             open loop: so many requests a second, timed from when each was due. Without it, closed loop:
                       each connection sends again when it has its replies
  --arrivals KIND      poisson or even (poisson)
  --depth N            requests that are sent at once, as a pipeline (1)
  --replay             closed loop with ready-made pipelines, which costs the generator next to nothing
  --seconds S          (10)
  --connections N      (50)
  --threads N          of the generator (1)

What:
  --preset NAME        ${Object.keys(PRESETS).join(', ')} (${USUAL.preset}, unless there is a --command)
  --command TEXT       any command, perhaps after a weight: '9 GET user:{key}'. Repeat it for a mix
                       {key} draws a key's number and {same} repeats it, {value} is a value, {1-50} a number
  --fill TEXT          a command to send for each key beforehand. A preset has its own; '' sends none
  --keys N             (100000)
  --zipf S             the skew of the keys, such as 0.99; 0 is uniform
  --value-bytes SIZES  100, a range such as 100-4000, or a weighted list such as 64:9,4096:1`;

export function readMix(values, keyCount = Number(values.keys)) {
  const name = values.preset ?? (values.command ? undefined : USUAL.preset);
  if (name && !Object.hasOwn(PRESETS, name)) refuse(`The presets are: ${Object.keys(PRESETS).join(', ')}`);
  const preset = PRESETS[name] ?? {};
  const mix = {
    preset: name,
    commands: values.command ?? preset.commands,
    fill: values.fill ?? preset.fill,
    keyCount,
    zipf: Number(values.zipf ?? preset.zipf ?? 0),
    valueBytes: values['value-bytes'] ?? preset.valueBytes ?? USUAL.valueBytes,
  };
  if (!(mix.zipf >= 0 && mix.zipf <= 10)) refuse('--zipf must be from 0 to 10');
  try {
    createRequests({ ...mix, commands: [...mix.commands, ...(mix.fill ? [mix.fill] : [])] });
  } catch (error) {
    refuse(error.message);
  }
  return mix;
}

/** A Plan, but for its target. */
export function readPlan(values) {
  const { rate, replay, arrivals } = values;
  if (rate && replay) refuse('--replay is a closed loop, and takes no --rate');
  if (!['poisson', 'even'].includes(arrivals)) refuse('--arrivals must be poisson or even');
  return {
    ...(rate ? { mode: 'open', rate: Number(rate), arrivals } : { mode: replay ? 'replay' : 'closed' }),
    seconds: Number(values.seconds),
    depth: Number(values.depth),
    connectionCount: Number(values.connections),
    mix: readMix(values),
  };
}

import { SLOT_COUNT } from '../../bytes/hash-slot.ts';
import { INT32_MAX } from '../../config/directive.ts';
import type { Args } from '../../core/command/args.ts';
import type { Family } from '../../core/command/command.ts';
import { Flag, family } from '../../core/command/command.ts';
import { helpFor } from '../../core/command/command-table.ts';
import { SYNTAX_ERROR } from '../../core/command/errors.ts';
import { CommandError } from '../../core/common/command-error.ts';
import type { Core, Identity } from '../../core/core.ts';
import type { InfoFields } from '../../core/execution/info.ts';
import type { TrafficMeter } from '../traffic-meter.ts';
import type { SessionSettings } from './session.ts';
import { HotKeySession } from './session.ts';

const refusal = (text: string): CommandError => new CommandError(`ERR ${text}`);

const METRICS = ['cpu', 'net'];
const DEFAULT_COUNT = 10;
const MAX_COUNT = 64;
const MAX_DURATION_SECONDS = 1_000_000;
const FLAGS = Flag.Admin | Flag.NoScript;
const TIPS = ['request_policy:special'];

/** Redis passes over a word that is no metric, if another is one. */
function readMetrics(args: Args): { metrics: Set<string>; end: number } {
  if (args.count < 4 || !args.is(2, 'metrics')) throw refusal('METRICS parameter is required');
  const end = 4 + args.integerBetween(3, 1, METRICS.length, refusal('METRICS count must be > 0 and <= 2'));
  if (end > args.count) throw refusal('METRICS count does not match number of metric types provided');
  const words = args.range(4, end).flatMap((word) => METRICS.filter((metric) => word.is(metric)));
  if (words.length === 0) throw refusal('METRICS no valid metrics passed. Supported: CPU|NET');
  if (words[0] === words[1]) throw refusal(`METRICS ${words[0].toUpperCase()} defined more than once!`);
  return { metrics: new Set(words), end };
}

function readSlots(args: Args, countAt: number, { mode, servesSlot }: Identity): Set<number> {
  if (mode !== 'cluster') throw refusal('SLOTS parameter cannot be used in non-cluster mode');
  const count = args.integerBetween(countAt, 1, SLOT_COUNT, refusal(`SLOTS count must be between 1 and ${SLOT_COUNT}`));
  if (countAt + count >= args.count) throw refusal('not enough slot numbers provided');
  const slots = new Set<number>();
  for (let at = countAt + 1; at <= countAt + count; at++) {
    const slot = args.integerBetween(at, 0, SLOT_COUNT - 1, refusal('Invalid or out of range slot'));
    if (!servesSlot?.(slot)) throw refusal(`slot ${slot} not handled by this node`);
    if (slots.has(slot)) throw refusal('duplicate slot number');
    slots.add(slot);
  }
  return slots;
}

/** Read by hand, since two of the options take a counted list. */
function readSettings(args: Args, identity: Identity): SessionSettings {
  const { metrics, end } = readMetrics(args);
  const upTo = (at: number, max: number, rule = `must be between 1 and ${max}`): number =>
    args.integerBetween(at + 1, 1, max, refusal(`${args.word(at).toUpperCase()} ${rule}`));
  let count = DEFAULT_COUNT;
  let durationMs = Number.POSITIVE_INFINITY;
  let sampleRatio = 1;
  let slots: Set<number> | undefined;
  for (let at = end; at < args.count; at += 2) {
    if (at + 1 === args.count) throw SYNTAX_ERROR;
    if (args.is(at, 'count')) count = upTo(at, MAX_COUNT);
    else if (args.is(at, 'duration')) durationMs = upTo(at, MAX_DURATION_SECONDS) * 1000;
    else if (args.is(at, 'sample')) sampleRatio = upTo(at, INT32_MAX, 'ratio must be positive');
    else if (!args.is(at, 'slots')) throw SYNTAX_ERROR;
    else if (slots) throw refusal('SLOTS parameter already specified');
    else {
      slots = readSlots(args, at + 1, identity);
      at += slots.size;
    }
  }
  return { metrics, count, durationMs, sampleRatio, slots };
}

/** Each range is its first slot and, if that is not the only one, its last. */
function rangesOf(includes: (slot: number) => boolean): number[][] {
  const ranges: number[][] = [];
  for (let slot = 0; slot < SLOT_COUNT; slot++) {
    if (!includes(slot)) continue;
    const last = ranges.at(-1);
    if (last?.at(-1) === slot - 1) last[1] = slot;
    else ranges.push([slot]);
  }
  return ranges;
}

export function hotKeyCommands({ clock, identity, store, info }: Core, meter: TrafficMeter): Family {
  let session: HotKeySession | undefined;
  let cancelTimer: (() => void) | undefined;

  function stop(stopped: HotKeySession): void {
    cancelTimer?.();
    meter.toggle(stopped.record, false);
    stopped.stop();
  }

  info.add('hotkeys', (): InfoFields => (session ? { 'hotkeys-tracking-active': session.isActive } : {}));

  return family({ group: 'server', categories: [] }, [
    {
      name: 'hotkeys',
      arity: -2,
      flags: Flag.None,
      since: '8.6.0',
      syntax: '',
      summary: 'Finds the keys that cost the most.',
    },
    {
      name: 'hotkeys|start',
      arity: -2,
      flags: FLAGS,
      tips: TIPS,
      since: '8.6.0',
      syntax: 'METRICS count [CPU] [NET] [COUNT k] [DURATION seconds] [SAMPLE ratio] [SLOTS count slot [slot ...]]',
      summary: 'Begins to rank keys by the time or the bytes of their commands.',
      run({ args, reply }) {
        if (session?.isActive) throw refusal('hotkey tracking session already in progress');
        const started = new HotKeySession(readSettings(args, identity), clock, store.random);
        session = started;
        meter.toggle(started.record, true);
        cancelTimer = clock.at(started.startMs + started.settings.durationMs, () => stop(started));
        reply.ok();
      },
    },
    {
      name: 'hotkeys|stop',
      arity: 2,
      flags: FLAGS,
      tips: TIPS,
      since: '8.6.0',
      syntax: '',
      summary: 'Ends the ranking, and keeps its results.',
      run({ reply }) {
        if (!session?.isActive) return reply.null();
        stop(session);
        reply.ok();
      },
    },
    {
      name: 'hotkeys|get',
      arity: 2,
      flags: FLAGS,
      tips: ['nondeterministic_output', ...TIPS, 'response_policy:special'],
      since: '8.6.0',
      syntax: '',
      summary: 'Gives the hottest keys, with the totals of all commands.',
      run({ reply }) {
        if (session === undefined) return reply.null();
        const { slots } = session.settings;
        reply.value([session.describe(rangesOf((slot) => slots?.has(slot) ?? identity.servesSlot?.(slot) ?? true))]);
      },
    },
    {
      name: 'hotkeys|reset',
      arity: 2,
      flags: FLAGS,
      tips: TIPS,
      since: '8.6.0',
      syntax: '',
      summary: 'Forgets the results.',
      run({ reply }) {
        if (session?.isActive) throw refusal('hotkey tracking session in progress, stop tracking first');
        session = undefined;
        reply.ok();
      },
    },
    helpFor('hotkeys', '8.6.1'),
  ]);
}

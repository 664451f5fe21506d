/** The commands of RedisBloom's filters, with its replies and error texts. */
import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { CommandError, OUT_OF_MEMORY, WRONG_TYPE, wrongArgumentCount } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { OutOfMemory } from '../../../core/memory/ref.ts';
import { Addition, BloomFilter, type BloomSettings } from '../bloom-filter.ts';
import { StringValue } from '../string-value.ts';
import { DEFAULT_SETTINGS, readInsertion, readReservation } from './bloom-settings.ts';
import { maxStringBytes } from './editing.ts';
import { StringJournal } from './string-journal.ts';

/** Whether an item was new, or why it could not be added. */
type Outcome = boolean | CommandError;

const NOT_FOUND = new CommandError('ERR not found');
const TOO_LARGE = new CommandError('ERR filter would exceed its maximum size');
const OUTCOMES: Record<Addition, Outcome> = {
  [Addition.Added]: true,
  [Addition.Present]: false,
  [Addition.Full]: new CommandError('ERR non scaling filter is full'),
  [Addition.TooLarge]: TOO_LARGE,
};

const FACTS: { word: string; title: string; of(filter: BloomFilter): number | null }[] = [
  { word: 'capacity', title: 'Capacity', of: (filter) => filter.capacity },
  { word: 'size', title: 'Size', of: (filter) => filter.sizeBytes },
  { word: 'filters', title: 'Number of filters', of: (filter) => filter.layerCount },
  { word: 'items', title: 'Number of items inserted', of: (filter) => filter.itemCount },
  { word: 'expansion', title: 'Expansion rate', of: (filter) => filter.expansion || null },
];

function asFilter(string: StringValue | undefined): BloomFilter | undefined {
  const filter = string && BloomFilter.open(string);
  if (string && !filter) throw WRONG_TYPE;
  return filter;
}

function readFilter({ db, args }: Call): BloomFilter | undefined {
  return asFilter(db.read(args.bytes(1), StringValue));
}

function journalFor({ isPropagating, args }: Call, sizeBytes: number): StringJournal | undefined {
  return isPropagating ? new StringJournal(args.bytes(1), sizeBytes) : undefined;
}

function createFilter(call: Call, settings: BloomSettings): BloomFilter {
  const { db, args } = call;
  const sizeBytes = BloomFilter.sizeFor(settings);
  if (sizeBytes > maxStringBytes(call)) throw TOO_LARGE;
  const string = db.create(args.bytes(1), StringValue);
  string.resize(sizeBytes);
  const journal = journalFor(call, sizeBytes);
  const filter = BloomFilter.create(string, settings, journal);
  string.edit.changed('bf.reserve');
  journal?.propagate(call, string.bytes);
  return filter;
}

/** Running out of memory is one more outcome, because the items before it stay and must be propagated. */
function addItem(filter: BloomFilter, item: Slice, maxBytes: number): Outcome {
  try {
    return OUTCOMES[filter.add(item, maxBytes)];
  } catch (error) {
    if (error instanceof OutOfMemory) return OUT_OF_MEMORY;
    throw error;
  }
}

/** Adds the arguments from `from` on, and stops at an error. With no `settings`, the filter must exist. */
function addItems(call: Call, from: number, settings: BloomSettings | undefined): Outcome[] {
  const { db, args } = call;
  const key = args.bytes(1);
  const filter = asFilter(db.edit(key, StringValue)) ?? (settings && createFilter(call, settings));
  if (filter === undefined) throw NOT_FOUND;
  const journal = journalFor(call, filter.sizeBytes);
  filter.journal = journal;
  const maxBytes = maxStringBytes(call);
  const outcomes: Outcome[] = [];
  for (let at = from; at < args.count && typeof outcomes.at(-1) !== 'object'; at++) {
    outcomes.push(addItem(filter, args.bytes(at), maxBytes));
  }
  filter.string.edit.changed('bf.add', outcomes.filter((outcome) => outcome === true).length);
  journal?.propagate(call, filter.string.bytes);
  return outcomes;
}

function replyWithOutcome({ reply }: Call, outcome: Outcome): void {
  if (typeof outcome === 'boolean') reply.boolean(outcome);
  else reply.error(outcome.message);
}

function replyWithOutcomes(call: Call, outcomes: Outcome[]): void {
  call.reply.array(outcomes.length);
  for (const outcome of outcomes) replyWithOutcome(call, outcome);
}

function describeFilter(call: Call): void {
  const { args, command, reply } = call;
  if (args.count > 3) throw wrongArgumentCount(command.name);
  const filter = readFilter(call);
  if (filter === undefined) throw NOT_FOUND;
  const facts = FACTS.filter(({ word }) => args.count === 2 || args.is(2, word));
  if (facts.length === 0) throw new CommandError('Invalid information value');
  const hasTitles = facts.length > 1 || reply.protocol === 3;
  if (hasTitles) reply.map(facts.length);
  else reply.array(1);
  for (const fact of facts) {
    if (hasTitles) reply.status(fact.title);
    reply.value(fact.of(filter));
  }
}

const ADDING = { flags: Flag.Write | Flag.DenyOom, keys: firstKey('RW', 'access', 'update'), since: '8.0.0' };
const READING = { flags: Flag.Readonly | Flag.Fast, keys: firstKey('RO', 'access'), since: '8.0.0' };

export const bloomCommands = family({ group: 'bf', categories: ['bloom'] }, [
  {
    name: 'bf.reserve',
    arity: -4,
    ...ADDING,
    syntax: 'key error_rate capacity [EXPANSION expansion] [NONSCALING]',
    summary: 'Creates an empty Bloom filter with a chosen error rate and capacity.',
    run(call) {
      const settings = readReservation(call.args);
      if (asFilter(call.db.edit(call.args.bytes(1), StringValue))) throw new CommandError('ERR item exists');
      createFilter(call, settings);
      call.reply.ok();
    },
  },
  {
    name: 'bf.add',
    arity: 3,
    ...ADDING,
    syntax: 'key item',
    summary: 'Adds an item to a Bloom filter, and tells whether it was new.',
    run: (call) => replyWithOutcome(call, addItems(call, 2, DEFAULT_SETTINGS)[0]),
  },
  {
    name: 'bf.madd',
    arity: -3,
    ...ADDING,
    syntax: 'key item [item ...]',
    summary: 'Adds items to a Bloom filter, and tells of each whether it was new.',
    run: (call) => replyWithOutcomes(call, addItems(call, 2, DEFAULT_SETTINGS)),
  },
  {
    name: 'bf.insert',
    arity: -4,
    ...ADDING,
    syntax: 'key [CAPACITY capacity] [ERROR error] [EXPANSION expansion] [NOCREATE] [NONSCALING] ITEMS item [item ...]',
    summary: 'Adds items to a Bloom filter, and says how to create it if it is missing.',
    run(call) {
      const { itemsAt, settings } = readInsertion(call.args);
      replyWithOutcomes(call, addItems(call, itemsAt, settings));
    },
  },
  {
    name: 'bf.exists',
    arity: 3,
    ...READING,
    syntax: 'key item',
    summary: 'Tells whether an item may have been added to a Bloom filter. A no is certain.',
    run: (call) => call.reply.boolean(readFilter(call)?.has(call.args.bytes(2)) ?? false),
  },
  {
    name: 'bf.mexists',
    arity: -3,
    ...READING,
    syntax: 'key item [item ...]',
    summary: 'Tells of each item whether it may have been added to a Bloom filter.',
    run(call) {
      const filter = readFilter(call);
      const answers = call.args.range(2).map((item) => filter?.has(item) ?? false);
      replyWithOutcomes(call, answers);
    },
  },
  {
    name: 'bf.card',
    arity: 2,
    ...READING,
    syntax: 'key',
    summary: 'Counts the items that a Bloom filter has taken as new.',
    run: (call) => call.reply.integer(readFilter(call)?.itemCount ?? 0),
  },
  {
    name: 'bf.info',
    arity: -2,
    ...READING,
    syntax: 'key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]',
    summary: 'Gives the dimensions of a Bloom filter.',
    run: describeFilter,
  },
]);

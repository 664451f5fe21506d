import { Slice } from '../bytes/slice.ts';
import { ClientFlag } from '../core/clients/client.ts';
import type { Args } from '../core/command/args.ts';
import type { Call } from '../core/command/call.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import { SYNTAX_ERROR, WRONG_TYPE } from '../core/command/errors.ts';
import { type KeyPosition, keyAt, unknownKeys } from '../core/command/key-specs.ts';
import type { SortPatternHook } from '../core/command/sort-pattern-hook.ts';
import type { KeyRecord } from '../core/keyspace/key-record.ts';
import { expiryCutoffMs } from '../types/hash/field-expirer.ts';
import { FieldExpiryIndex } from '../types/hash/field-expiry-index.ts';
import { End, ListValue } from '../types/list/list-value.ts';
import { SetValue } from '../types/set/set-value.ts';
import { SortedSetValue } from '../types/sorted-set/sorted-set-value.ts';
import type { Indexes } from './sort-order.ts';
import { byNumber, byText, type Comparison, sortedIndexes, sortedTexts, type Texts } from './sort-order.ts';
import { compilePattern, itself, type LookUp, readsKeys } from './sort-patterns.ts';

const SYNTAX = 'key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] [ALPHA]';
/** How many arguments follow each option. */
const VALUE_COUNTS = new Map(Object.entries({ asc: 0, desc: 0, alpha: 0, limit: 2, by: 1, get: 1, store: 1 }));

class Request {
  isDescending = false;
  isAlphabetic = false;
  /** BY was given a pattern that reads no keys. */
  keepsOrder = false;
  offset = 0;
  count = -1;
  weight: LookUp = itself;
  readonly outputs: LookUp[] = [];
  destination: Slice | undefined = undefined;

  /** The part of so many elements that LIMIT asks for. */
  windowOf(length: number): { from: number; to: number } {
    const from = Math.min(Math.max(this.offset, 0), length);
    return { from, to: this.count < 0 ? length : Math.min(from + this.count, length) };
  }
}

/** Options are read in turn, since later ones add to earlier ones or undo them, and patterns are checked in order. */
function readRequest(call: Call, patternHook: SortPatternHook): Request {
  const { args, command } = call;
  const request = new Request();
  for (let at = 2; at < args.count; at++) {
    const option = args.word(at);
    const valueCount = VALUE_COUNTS.get(option);
    if (valueCount === undefined || at + valueCount >= args.count) throw SYNTAX_ERROR;
    const value = args.bytes(at + valueCount);
    if (option === 'alpha') {
      request.isAlphabetic = true;
    } else if (option === 'limit') {
      request.offset = args.integer(at + 1);
      request.count = args.integer(at + 2);
    } else if (option === 'by') {
      if (readsKeys(value)) patternHook.emit(call, 'BY', value);
      else request.keepsOrder = true;
      request.weight = compilePattern(value);
    } else if (option === 'get') {
      patternHook.emit(call, 'GET', value);
      request.outputs.push(compilePattern(value));
    } else if (option === 'store') {
      if (command.flags & Flag.Readonly) throw SYNTAX_ERROR;
      request.destination = value;
    } else {
      request.isDescending = option === 'desc';
    }
    at += valueCount;
  }
  if (request.outputs.length === 0) request.outputs.push(itself);
  return request;
}

type Source = ListValue | SetValue | SortedSetValue;

function openSource(record: KeyRecord): Source {
  if (record.type === ListValue.type) return new ListValue(record);
  if (record.type === SetValue.type) return new SetValue(record);
  if (record.type === SortedSetValue.type) return new SortedSetValue(record);
  throw WRONG_TYPE;
}

function sizeOf(source: Source): number {
  return source instanceof ListValue ? source.length : source.size;
}

/** Copies of elements, since looking up other keys may expire the source, and which of them to give in what order. */
interface Selection {
  readonly elements: Texts;
  readonly indexes: Indexes;
}

/** Reads no more than the window of a source that has an order of its own. */
function selectInOwnOrder(source: ListValue | SortedSetValue, request: Request): Selection {
  const { isDescending } = request;
  const size = sizeOf(source);
  const { from, to } = request.windowOf(size);
  const elements = sortedTexts().elements.reset(to - from);
  if (from < to && source instanceof ListValue) {
    const cursor = isDescending ? source.cursor(size - 1 - from, End.Tail) : source.cursor(from);
    while (elements.count < to - from) elements.add(cursor.next());
  } else if (from < to && source instanceof SortedSetValue) {
    source.forEachMember(
      elements.add,
      isDescending ? { from: size - to, to: size - from } : { from, to },
      isDescending,
    );
  }
  return { elements, indexes: sortedIndexes(elements.count, undefined) };
}

function compareAsRequested({ db, client }: Call, request: Request, elements: Texts): Comparison | undefined {
  const { destination, weight } = request;
  if (request.keepsOrder) {
    // A set's order differs from server to server, and must not reach the data.
    const mustRepeat = destination !== undefined || (client.flags & ClientFlag.Script) !== 0;
    return mustRepeat ? elements.compare : undefined;
  }
  if (!request.isAlphabetic) return byNumber(elements, (element) => weight(db, element));
  // Redis compares C strings here, unless the result is stored.
  return byText(elements, weight === itself ? undefined : (element) => weight(db, element), !destination);
}

function select(call: Call, request: Request): Selection {
  const record = call.db.find(call.args.bytes(1));
  const source = record && openSource(record);
  if (request.keepsOrder && source && !(source instanceof SetValue)) return selectInOwnOrder(source, request);
  const elements = sortedTexts().elements.reset(source ? sizeOf(source) : 0);
  source?.forEach(elements.add);
  const { from, to } = request.windowOf(elements.count);
  const indexes = sortedIndexes(elements.count, compareAsRequested(call, request, elements), request.isDescending, to);
  return { elements, indexes: Array.isArray(indexes) ? indexes.slice(from, to) : indexes.subarray(from, to) };
}

function sort(call: Call, patternHook: SortPatternHook): void {
  const { elements, weights } = sortedTexts();
  try {
    giveSorted(call, readRequest(call, patternHook));
  } finally {
    elements.reset();
    weights.reset();
  }
}

function giveSorted(call: Call, request: Request): void {
  const { db, reply } = call;
  const { outputs, destination } = request;
  const { elements, indexes } = select(call, request);
  const resultCount = indexes.length * outputs.length;
  const forEachResult = (visit: (result: Slice | undefined) => void): void => {
    for (const index of indexes) for (const output of outputs) visit(output(db, elements.at(index)));
  };
  if (destination === undefined) {
    reply.array(resultCount);
    forEachResult((result) => reply.bulkOrNull(result));
    return;
  }
  // Deleting an overdue field would close the draft, so that comes first.
  if (db.data.index(FieldExpiryIndex).nextExpiryMs < expiryCutoffMs(db)) forEachResult(() => {});
  const list = db.draft(destination, ListValue);
  forEachResult((result) => list.append(result ?? new Slice()));
  db.install(list, 'sortstore', resultCount);
  reply.integer(resultCount);
}

function findSource(): KeyPosition[] {
  return [{ index: 1, flags: ['RO', 'access'] }];
}

/** The last STORE counts. */
function findSourceAndDestination(args: Args): KeyPosition[] {
  const keys = findSource();
  for (let at = 2; at + 1 < args.count; at += 1 + (VALUE_COUNTS.get(args.word(at)) ?? 0)) {
    if (args.is(at, 'store')) keys[1] = { index: at + 1, flags: ['OW', 'update'] };
  }
  return keys;
}

export function sortCommands(patternHook: SortPatternHook): Family {
  const readKeys = [keyAt(1, 'RO', 'access'), unknownKeys('RO', 'access')];
  return family({ group: 'generic', categories: ['set', 'sortedset', 'list', 'dangerous'] }, [
    {
      name: 'sort',
      arity: -2,
      flags: Flag.Write | Flag.DenyOom,
      keys: [...readKeys, unknownKeys('OW', 'update')],
      since: '1.0.0',
      syntax: `${SYNTAX} [STORE destination]`,
      summary: 'Sorts the elements of a list, set or sorted set, and gives them or stores them as a list.',
      findKeys: findSourceAndDestination,
      run: (call) => sort(call, patternHook),
    },
    {
      name: 'sort_ro',
      arity: -2,
      flags: Flag.Readonly,
      keys: readKeys,
      since: '7.0.0',
      syntax: SYNTAX,
      summary: 'SORT without STORE, which a replica can run.',
      findKeys: findSource,
      run: (call) => sort(call, patternHook),
    },
  ]);
}

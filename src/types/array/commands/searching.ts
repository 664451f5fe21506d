import { matchesGlob } from '../../../bytes/glob.ts';
import type { Slice } from '../../../bytes/slice.ts';
import { lowerCaseByte } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { IndexRange, offsetIndex } from '../indexes.ts';
import { compileRegex } from '../regex/regex.ts';
import { ARRAY_FAMILY, readElements, readIndex, readLimit, replyIndex } from './access.ts';

const MAX_PREDICATES = 250;
const MAX_REGEX_BYTES = 2048;
const TOO_MANY_PREDICATES = new CommandError(`ERR too many predicates, maximum is ${MAX_PREDICATES}`);
const REGEX_TOO_LONG = new CommandError(`ERR regular expression is too long, maximum is ${MAX_REGEX_BYTES} bytes`);
const EMPTY_REGEX = new CommandError('ERR regular expression is empty');

type Predicate = (element: Slice) => boolean;

/** Up to here, trying a text at each place is quicker than a call into Node. */
const MAX_DIRECT_SEARCH_BYTES = 128;

function lowerCased(text: Slice): Slice {
  const copy = text.copy();
  for (let at = copy.start; at < copy.end; at++) copy.region.bytes[at] = lowerCaseByte(copy.region.bytes[at]);
  return copy;
}

/** If case is ignored, `part` is in lower case. */
function hasAt(element: Slice, start: number, part: Slice, ignoresCase: boolean): boolean {
  for (let at = 0; at < part.length; at++) {
    const byte = element.at(start + at);
    if ((ignoresCase ? lowerCaseByte(byte) : byte) !== part.at(at)) return false;
  }
  return true;
}

function contains(element: Slice, part: Slice, ignoresCase: boolean): boolean {
  if (element.length > MAX_DIRECT_SEARCH_BYTES) {
    return (ignoresCase ? lowerCased(element) : element).toBuffer().includes(part.toBuffer());
  }
  for (let start = 0; start + part.length <= element.length; start++) {
    if (hasAt(element, start, part, ignoresCase)) return true;
  }
  return false;
}

const PREDICATES: Record<string, (pattern: Slice, ignoresCase: boolean) => Predicate> = {
  exact(pattern, ignoresCase) {
    const text = ignoresCase ? lowerCased(pattern) : pattern;
    return (element) => element.length === text.length && hasAt(element, 0, text, ignoresCase);
  },
  match(pattern, ignoresCase) {
    const part = ignoresCase ? lowerCased(pattern) : pattern;
    return (element) => contains(element, part, ignoresCase);
  },
  glob: (pattern, ignoresCase) => (element) => matchesGlob(pattern, element, ignoresCase),
  re(pattern, ignoresCase) {
    if (pattern.length === 0) throw EMPTY_REGEX;
    const regex = compileRegex(pattern.toString(), ignoresCase);
    return (element) => regex.matches(element);
  },
};

/** Undefined stands for the array's last index. */
function readBound(args: Args, at: number): Int64 | undefined {
  if (args.is(at, '-')) return 0;
  return args.is(at, '+') ? undefined : readIndex(args, at);
}

/** Predicates and options may come in any order, and of two options that conflict the last counts. */
function readSearch(args: Args): { matches: Predicate; limit: number; withValues: boolean } {
  const patterns: [kind: string, pattern: Slice][] = [];
  const given = new Set<string>();
  let needsAll = false;
  let limit = Number.POSITIVE_INFINITY;
  for (let at = 4; at < args.count; at++) {
    const word = args.word(at);
    const hasValue = at + 1 < args.count;
    if (Object.hasOwn(PREDICATES, word) && hasValue) {
      if (patterns.push([word, args.bytes(++at)]) > MAX_PREDICATES) throw TOO_MANY_PREDICATES;
      if (word === 're' && args.bytes(at).length > MAX_REGEX_BYTES) throw REGEX_TOO_LONG;
    } else if (word === 'limit' && hasValue) limit = readLimit(args, ++at);
    else if (word === 'and' || word === 'or') needsAll = word === 'and';
    else if (word === 'withvalues' || word === 'nocase') given.add(word);
    else throw SYNTAX_ERROR;
  }
  if (patterns.length === 0) throw SYNTAX_ERROR;
  const predicates = patterns.map(([kind, pattern]) => PREDICATES[kind](pattern, given.has('nocase')));
  const matches = (element: Slice): boolean => {
    for (const predicate of predicates) if (predicate(element) !== needsAll) return !needsAll;
    return needsAll;
  };
  return { matches, limit, withValues: given.has('withvalues') };
}

export const arraySearchCommands = family(ARRAY_FAMILY, [
  {
    name: 'argrep',
    arity: -6,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax:
      'key start end <EXACT string | MATCH string | GLOB pattern | RE pattern> [<EXACT string | MATCH string | GLOB pattern | RE pattern> ...] [AND | OR] [LIMIT limit] [WITHVALUES] [NOCASE]',
    summary:
      'Gives the indexes in a range whose elements equal, contain or match any of some patterns, or with AND all.',
    run(call) {
      const { args, reply } = call;
      const [start, end] = [readBound(args, 2), readBound(args, 3)];
      const { matches, limit, withValues } = readSearch(args);
      const array = readElements(call);
      const last = offsetIndex(array?.length ?? 1, -1);
      const endReply = reply.begin('array');
      let count = 0;
      array?.forEach(new IndexRange(start ?? last, end ?? last), (index, element) => {
        if (!matches(element)) return true;
        if (withValues) reply.array(2);
        replyIndex(reply, index);
        if (withValues) reply.bulk(element);
        return ++count < limit;
      });
      endReply(count);
    },
  },
]);

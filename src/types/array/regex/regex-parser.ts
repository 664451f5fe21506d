/** Reads the POSIX extended regular expressions of ARGREP, with the extensions that Redis takes. All text is latin1. */
import { CommandError } from '../../../core/common/command-error.ts';

export enum Assertion {
  Start,
  End,
  LineStart,
  LineEnd,
  WordStart,
  WordEnd,
  Boundary,
  NoBoundary,
}

export type RegexNode =
  | { readonly kind: 'bytes'; readonly members: Uint8Array }
  | { readonly kind: 'assertion'; readonly assertion: Assertion }
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly RegexNode[] }
  | { readonly kind: 'repeat'; readonly body: RegexNode; readonly min: number; readonly max: number };

const MAX_REPEAT = 255;
const CASE_BIT = 0x20;
const NEWLINE = 0x0a;
const NOTHING: RegexNode = { kind: 'sequence', parts: [] };

/** As the ends of ranges, in pairs. */
const NAMED_CLASSES = new Map(
  Object.entries({
    alnum: '09AZaz',
    alpha: 'AZaz',
    ascii: '\0\x7f',
    blank: '\t\t  ',
    cntrl: '\0\x1f\x7f\x7f',
    digit: '09',
    graph: '!~',
    lower: 'az',
    print: ' ~',
    punct: '!/:@[`{~',
    space: '\t\r  ',
    upper: 'AZ',
    xdigit: '09AFaf',
  }),
);
const ESCAPED_CLASSES: Record<string, string> = { d: '09', s: '\t\r  ', w: '09AZaz__' };
const ESCAPED_BYTES: Record<string, string> = { a: '\x07', e: '\x1b', f: '\f', n: '\n', r: '\r', t: '\t' };
const ESCAPED_ASSERTIONS: Record<string, Assertion> = {
  b: Assertion.Boundary,
  B: Assertion.NoBoundary,
  '<': Assertion.WordStart,
  '>': Assertion.WordEnd,
};

export function invalidRegex(reason: string): CommandError {
  return new CommandError(`ERR invalid regular expression: ${reason}`);
}

function membersOf(ranges: string): Uint8Array {
  const members = new Uint8Array(256);
  for (let at = 0; at < ranges.length; at += 2) members.fill(1, ranges.charCodeAt(at), ranges.charCodeAt(at + 1) + 1);
  return members;
}

export const WORD_BYTES = membersOf(ESCAPED_CLASSES.w);

export class RegexParser {
  private at = 0;
  private depth = 0;
  private groupCount = 0;
  private greatestBackReference = -1;
  /** Set by `(?n)`: a newline ends a line, and neither a dot nor a negated class matches it. */
  private isByLine = false;

  constructor(
    private readonly source: string,
    private ignoresCase: boolean,
  ) {}

  parse(): RegexNode {
    const node = this.choice();
    if (this.greatestBackReference > this.groupCount) throw invalidRegex('Invalid back reference');
    if (this.greatestBackReference >= 0)
      throw new CommandError('ERR regular expression backreferences are not supported');
    return node;
  }

  /** Moves past what a sticky pattern finds here. */
  private take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.source);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  private get isAtEndOfBranch(): boolean {
    const next = this.source[this.at];
    return next === undefined || next === '|' || (next === ')' && this.depth > 0);
  }

  private choice(): RegexNode {
    const branches: RegexNode[] = [];
    do {
      const parts: RegexNode[] = [];
      while (!this.isAtEndOfBranch) parts.push(this.repeated(this.atom(parts)));
      branches.push({ kind: 'sequence', parts });
    } while (this.take(/\|/y));
    return branches.length === 1 ? branches[0] : { kind: 'choice', parts: branches };
  }

  private repeated(atom: RegexNode): RegexNode {
    let body = atom;
    for (let sign = this.take(/[*+?{]/y)?.[0]; sign; sign = this.take(/[*+?{]/y)?.[0]) {
      const [min, max] = sign === '{' ? this.bounds() : [Number(sign === '+'), sign === '?' ? 1 : Infinity];
      // Whether a repetition is greedy does not change whether there is a match.
      if (!this.take(/\?/y) && this.take(/[*+]/y)) throw invalidRegex('Invalid use of repetition operators');
      body = { kind: 'repeat', body, min, max };
    }
    return body;
  }

  private bounds(): [number, number] {
    const [all, least, comma, most] = this.take(/(\d*)(,?)(\d*)/y) as RegExpExecArray;
    const min = Number(least);
    const max = comma && !most ? Infinity : Number(most || least);
    if (min > max) throw invalidRegex('Invalid contents of {}');
    if (Math.max(min, Number(most)) > MAX_REPEAT) {
      throw invalidRegex(`Maximum repetition in {} larger than ${MAX_REPEAT}`);
    }
    if (this.at === this.source.length) throw invalidRegex("Missing '}'");
    if (!all || !this.take(/}/y)) throw invalidRegex('Invalid contents of {}');
    return [min, max];
  }

  /** Quoted text adds all but its last byte to `earlier`, since a repetition binds to that one alone. */
  private atom(earlier: RegexNode[]): RegexNode {
    const quoted = this.take(/\\Q(.*?)(?:\\E|$)/sy);
    if (quoted) {
      const bytes = [...quoted[1]].map((byte) => this.bytes(byte + byte));
      earlier.push(...bytes.slice(0, -1));
      return bytes.at(-1) ?? NOTHING;
    }
    if ('*+?{'.includes(this.source[this.at])) return NOTHING;
    const first = this.source[this.at++];
    if (first === '(') return this.take(/\?/y) ? this.withOptions() : this.group(1);
    if (first === '[') return this.bracket();
    if (first === '\\') return this.escape();
    if (first === '^') return { kind: 'assertion', assertion: this.isByLine ? Assertion.LineStart : Assertion.Start };
    if (first === '$') return { kind: 'assertion', assertion: this.isByLine ? Assertion.LineEnd : Assertion.End };
    return first === '.' ? this.bytes('', true) : this.bytes(first + first);
  }

  private group(capturedCount: number): RegexNode {
    this.groupCount += capturedCount;
    this.depth++;
    const node = this.choice();
    if (!this.take(/\)/y)) throw invalidRegex("Missing ')'");
    this.depth--;
    return node;
  }

  /** `(?i:…)`, or `(?i)` or the comment `(?#…)`, which reach to the end of the enclosing group. */
  private withOptions(): RegexNode {
    const match = this.take(/([inrU]*)(?:-([-inrU]*))?(:|\)|#[^)]*\))/y);
    if (match === null) throw invalidRegex('Invalid regexp');
    const [, on, off = '', end] = match;
    const { ignoresCase, isByLine } = this;
    this.ignoresCase = (ignoresCase || on.includes('i')) && !off.includes('i');
    this.isByLine = (isByLine || on.includes('n')) && !off.includes('n');
    const node = end === ':' ? this.group(0) : this.choice();
    this.ignoresCase = ignoresCase;
    this.isByLine = isByLine;
    return node;
  }

  private escape(): RegexNode {
    const letter = this.source[this.at++];
    if (letter === undefined) throw invalidRegex('Trailing backslash');
    if (letter in ESCAPED_ASSERTIONS) return { kind: 'assertion', assertion: ESCAPED_ASSERTIONS[letter] };
    if (/[dsw]/i.test(letter)) return this.bytes(ESCAPED_CLASSES[letter.toLowerCase()], letter < 'a');
    if (letter === 'x') return this.hexadecimalByte();
    if (/\d/.test(letter)) this.greatestBackReference = Math.max(this.greatestBackReference, Number(letter));
    return this.bytes((ESCAPED_BYTES[letter] ?? letter).repeat(2));
  }

  private hexadecimalByte(): RegexNode {
    const isBraced = this.take(/{/y) !== null;
    const code = Number(`0x0${this.take(isBraced ? /[\da-f]*/iy : /[\da-f]{0,2}/iy)?.[0]}`);
    if (isBraced && !this.take(/}/y)) throw invalidRegex("Missing '}'");
    return this.bytes(code > 0xff ? '' : String.fromCharCode(code, code));
  }

  private bracket(): RegexNode {
    const isNegated = this.take(/\^/y) !== null;
    let ranges = '';
    while (ranges === '' || !this.take(/]/y)) ranges += this.bracketItem(ranges === '');
    return this.bytes(ranges, isNegated);
  }

  private bracketItem(isFirst: boolean): string {
    const range = this.take(/(.)-([^\]])/sy);
    if (range && range[1] <= range[2]) return range[1] + range[2];
    if (range || (!isFirst && this.take(/-[^\]]/y))) throw invalidRegex('Invalid character range');
    if (this.take(/\[[.=]/y)) throw invalidRegex('Unknown collating element');
    const named = this.take(/\[:(?:([^:]*):])?/y);
    const ranges = named ? NAMED_CLASSES.get(named[1]) : this.take(/./sy)?.[0].repeat(2);
    if (ranges === undefined) throw invalidRegex(named ? 'Unknown character class name' : "Missing ']'");
    return ranges;
  }

  private bytes(ranges: string, isNegated = false): RegexNode {
    const members = membersOf(ranges);
    for (let upper = 'A'.charCodeAt(0); this.ignoresCase && upper <= 'Z'.charCodeAt(0); upper++) {
      members[upper] |= members[upper | CASE_BIT];
      members[upper | CASE_BIT] = members[upper];
    }
    if (isNegated && this.isByLine) members[NEWLINE] = 1;
    return { kind: 'bytes', members: isNegated ? members.map((isMember) => 1 - isMember) : members };
  }
}

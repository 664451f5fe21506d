/**
 * Reads the regular expressions of filters, in the syntax that Redis takes: no back-references and no look-around.
 * What matches a single character, or a place between two, becomes a RegExp, which cannot take long over so little.
 */

export type PatternNode =
  /** `test` is sticky. It takes one character or, for a place, none. */
  | { readonly kind: 'character' | 'place'; readonly test: RegExp }
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly PatternNode[] }
  | { readonly kind: 'repeat'; readonly body: PatternNode; readonly min: number; readonly max: number };

const MAX_GROUP_DEPTH = 250;
const WORD = '[\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\u200c\\u200d]';
const CLASSES: Record<string, string> = { d: '\\p{Nd}', s: '\\p{White_Space}', w: WORD };
const CONTROLS: Record<string, string> = { a: '\x07', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const BOUNDARY = `(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD})`;
const PLACES: Record<string, string> = {
  A: '^',
  z: '$',
  b: BOUNDARY,
  B: `(?!${BOUNDARY})`,
  '<': `(?<!${WORD})(?=${WORD})`,
  '>': `(?<=${WORD})(?!${WORD})`,
};
const POSIX_CLASSES = new Map(
  Object.entries({
    alnum: '0-9A-Za-z',
    alpha: 'A-Za-z',
    ascii: '\\0-\\x7f',
    blank: '\\t ',
    cntrl: '\\0-\\x1f\\x7f',
    digit: '0-9',
    graph: '!-~',
    lower: 'a-z',
    print: ' -~',
    punct: '!-/:-@\\[-`{-~',
    space: '\\t-\\r ',
    upper: 'A-Z',
    word: '\\w',
    xdigit: '0-9A-Fa-f',
  }),
);

function literal(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/** A name such as "Lu" is a category, and one such as "Greek" a script. */
function property(name: string): string {
  try {
    return new RegExp(`\\p{${name}}`, 'u').source;
  } catch {
    return `\\p{Script=${name}}`;
  }
}

class PatternParser {
  private at = 0;
  private flags = new Set<string>();

  constructor(private readonly source: string) {}

  parse(): PatternNode {
    const node = this.choice(0);
    return this.at === this.source.length ? node : this.fail();
  }

  private take(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.at;
    const match = sticky.exec(this.source);
    if (match) this.at = sticky.lastIndex;
    return match;
  }

  private fail(): never {
    throw new SyntaxError('invalid regular expression');
  }

  private choice(depth: number): PatternNode {
    if (depth > MAX_GROUP_DEPTH) this.fail();
    const options: PatternNode[] = [];
    do {
      const parts: PatternNode[] = [];
      while (this.skipComments() && !'|)'.includes(this.source[this.at])) parts.push(this.repeats(this.atom(depth)));
      options.push({ kind: 'sequence', parts });
    } while (this.take(/\|/y));
    return { kind: 'choice', parts: options };
  }

  /** Returns whether anything is left. */
  private skipComments(): boolean {
    while (this.flags.has('x') && this.take(/\s+|#.*/y));
    return this.at < this.source.length;
  }

  private repeats(atom: PatternNode): PatternNode {
    let body = atom;
    for (let depth = 0; depth < MAX_GROUP_DEPTH; depth++) {
      const match = this.skipComments() && this.take(/(?:([*+?])|\{(\d+)(,(\d*))?\})\??/y);
      if (!match) return body;
      const [, sign, least, comma, most] = match;
      const min = sign ? Number(sign === '+') : Number(least);
      const max = sign === '?' ? 1 : most ? Number(most) : sign || comma ? Number.POSITIVE_INFINITY : min;
      body = min <= max ? { kind: 'repeat', body, min, max } : this.fail();
    }
    return this.fail();
  }

  private atom(depth: number): PatternNode {
    const { flags } = this;
    if (this.take(/\(/y)) return this.group(depth);
    if (this.take(/\^/y)) return this.leaf('place', flags.has('m') ? '(?<![^\\n])' : '^');
    if (this.take(/\$/y)) return this.leaf('place', flags.has('m') ? '(?![^\\n])' : '$');
    const place = this.take(/\\([AzbB<>])/y);
    if (place) return this.leaf('place', PLACES[place[1]]);
    if (this.take(/\./y)) return this.leaf('character', flags.has('s') ? '[^]' : '[^\\n]');
    if (this.take(/[*+?{]/y)) this.fail();
    return this.leaf('character', this.namedClass() ?? this.bracketed(depth) ?? this.character());
  }

  private leaf(kind: 'character' | 'place', source: string): PatternNode {
    return { kind, test: new RegExp(source, this.flags.has('i') ? 'iuy' : 'uy') };
  }

  private group(depth: number): PatternNode {
    const outer = this.flags;
    const [, on = '', off = '', end] = this.take(/\?([imsxuU]*)(?:-([imsxuU]+))?([:)])/y) ?? [];
    this.flags = new Set([...outer, ...on].filter((flag) => !off.includes(flag)));
    if (end === ')') return { kind: 'sequence', parts: [] };
    if (!end) this.take(/\?P?<\w+>/y);
    const inner = this.choice(depth + 1);
    this.flags = outer;
    return this.take(/\)/y) ? inner : this.fail();
  }

  private namedClass(): string | undefined {
    const match = this.take(/\\(?:([dsw])|(p)(?:\{([\w=]+)\}|([a-z])))/iy);
    if (!match) return undefined;
    const letter = match[1] ?? match[2];
    const members = match[1] ? CLASSES[letter.toLowerCase()] : property(match[3] ?? match[4]);
    return letter < 'a' ? `(?!${members})[^]` : members;
  }

  /** A look-ahead is never tried again, so members that overlap cost nothing. */
  private bracketed(depth: number): string | undefined {
    const opening = this.take(/\[(\^?)/y);
    if (!opening) return undefined;
    if (depth > MAX_GROUP_DEPTH) this.fail();
    const members: string[] = [];
    do members.push(this.posixClass() ?? this.namedClass() ?? this.bracketed(depth + 1) ?? this.range());
    while (!this.take(/\]/y));
    return `(?${opening[1] ? '!' : '='}${members.join('|')})[^]`;
  }

  private posixClass(): string | undefined {
    const match = this.take(/\[:(\^?)([a-z]+):\]/y);
    return match ? `[${match[1]}${POSIX_CLASSES.get(match[2]) ?? this.fail()}]` : undefined;
  }

  private range(): string {
    const first = this.character();
    return this.take(/-(?!\])/y) ? `[${first}-${this.character()}]` : first;
  }

  private character(): string {
    const code = this.take(/\\(?:[xuU]\{([\da-fA-F]+)\}|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8}))/y);
    if (code) return `\\u{${code.slice(1).join('')}}`;
    const [, control, sign, plain] = this.take(/\\([afnrtv])|\\([^\da-zA-Z])|([^\\])/uy) ?? this.fail();
    return literal(control ? CONTROLS[control] : (sign ?? plain));
  }
}

/** Throws SyntaxError. */
export function parsePattern(source: string): PatternNode {
  return new PatternParser(source).parse();
}

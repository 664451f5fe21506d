/** Reads a Lua pattern into steps for the matcher. */
import { charge, spend } from '../meter.ts';
import { untilNul } from '../values.ts';

export enum Action {
  /** A byte of the set: once, or as `?`, `*`, `+` and `-` repeat it. */
  One,
  Optional,
  Any,
  Some,
  Fewest,
  OpenCapture,
  CloseCapture,
  CapturePosition,
  BackReference,
  Balance,
  Frontier,
  End,
  /** Lua complains of a malformed pattern only if matching gets that far. */
  Fail,
}

/** By byte value, 1 for a member. */
type ByteSet = Uint8Array;

export interface Step {
  readonly action: Action;
  readonly set: ByteSet;
  /** The two delimiters to balance, the digit of a back reference, or the complaint. */
  readonly text: string;
}

const REPEATS = new Map(
  Object.entries({ '?': Action.Optional, '*': Action.Any, '+': Action.Some, '-': Action.Fewest }),
);
const CLASSES = new Map(
  Object.entries({
    a: /[A-Za-z]/,
    c: /[\0-\x1f\x7f]/,
    d: /\d/,
    l: /[a-z]/,
    p: /[!-/:-@[-`{-~]/,
    s: /[ \t-\r]/,
    u: /[A-Z]/,
    w: /[A-Za-z\d]/,
    x: /[A-Fa-f\d]/,
    z: /\0/,
  }),
);
const BYTE_VALUES = 256;
const EVERY_BYTE: ByteSet = new Uint8Array(BYTE_VALUES).fill(1);
const CACHED_PATTERNS = 256;
const CACHED_PATTERN_LENGTH = 256;

const setsBySpelling = new Map<string, ByteSet>();
const stepsByPattern = new Map<string, readonly Step[]>();

/** The set for a plain character, or for `%` and a character. */
function simpleSet(spelling: string): ByteSet {
  let set = setsBySpelling.get(spelling);
  if (set) return set;
  const character = spelling[spelling.length - 1];
  const members = spelling.length === 2 ? CLASSES.get(character.toLowerCase()) : undefined;
  const isMember = (other: string) => (members ? members.test(other) === character >= 'a' : other === character);
  set = EVERY_BYTE.map((_, code) => Number(isMember(String.fromCharCode(code))));
  setsBySpelling.set(spelling, set);
  return set;
}

/** The set for what stands between square brackets. */
function bracketedSet(inside: string): ByteSet {
  const set = new Uint8Array(BYTE_VALUES);
  const isNegated = inside.startsWith('^');
  for (let at = Number(isNegated); at < inside.length; at++) {
    charge(BYTE_VALUES);
    if (inside[at] === '%') {
      const members = simpleSet(`%${inside[++at] ?? ']'}`);
      for (let code = 0; code < BYTE_VALUES; code++) set[code] |= members[code];
    } else if (inside[at + 1] === '-' && at + 2 < inside.length) {
      set.fill(1, inside.charCodeAt(at), inside.charCodeAt(at + 2) + 1);
      at += 2;
    } else {
      set[inside.charCodeAt(at)] = 1;
    }
  }
  return isNegated ? set.map((member) => 1 - member) : set;
}

class PatternReader {
  private readonly steps: Step[] = [];
  private at = 0;

  constructor(private readonly pattern: string) {}

  read(): Step[] {
    while (this.at < this.pattern.length && this.steps.at(-1)?.action !== Action.Fail) this.readStep();
    return this.steps;
  }

  private add(action: Action, text = '', set = EVERY_BYTE): void {
    charge(BYTE_VALUES);
    this.steps.push({ action, set, text });
  }

  private accept(text: string): boolean {
    const isFound = this.pattern.startsWith(text, this.at);
    if (isFound) this.at += text.length;
    return isFound;
  }

  private take(length: number): string {
    this.at += length;
    return this.pattern.slice(this.at - length, this.at);
  }

  private readStep(): void {
    const { pattern } = this;
    if (this.accept('()')) this.add(Action.CapturePosition);
    else if (this.accept('(')) this.add(Action.OpenCapture);
    else if (this.accept(')')) this.add(Action.CloseCapture);
    else if (this.at === pattern.length - 1 && this.accept('$')) this.add(Action.End);
    else if (this.accept('%b')) this.readBalance();
    else if (this.accept('%f')) this.readFrontier();
    else if (/^%\d/.test(pattern.slice(this.at, this.at + 2))) this.add(Action.BackReference, this.take(2)[1]);
    else this.readRepetition();
  }

  private readBalance(): void {
    const delimiters = this.take(2);
    if (delimiters.length === 2) this.add(Action.Balance, delimiters);
    else this.add(Action.Fail, 'unbalanced pattern');
  }

  private readFrontier(): void {
    const set = this.pattern[this.at] === '[' ? this.readSet() : "missing '[' after '%f' in pattern";
    if (typeof set === 'string') this.add(Action.Fail, set);
    else this.add(Action.Frontier, '', set);
  }

  private readRepetition(): void {
    const set = this.readSet();
    const repeat = REPEATS.get(this.pattern[this.at]);
    if (repeat !== undefined) this.at++;
    if (typeof set === 'string') this.add(Action.Fail, set);
    else this.add(repeat ?? Action.One, '', set);
  }

  /** A set, or a complaint. */
  private readSet(): ByteSet | string {
    const { pattern } = this;
    if (this.accept('.')) return EVERY_BYTE;
    if (!this.accept('[')) {
      const spelling = this.take(pattern[this.at] === '%' ? 2 : 1);
      return spelling === '%' ? "malformed pattern (ends with '%')" : simpleSet(spelling);
    }
    const start = this.at;
    this.accept('^');
    // The first member may be a closing bracket.
    do {
      if (this.at >= pattern.length) return "malformed pattern (missing ']')";
      spend(1);
      this.at += pattern[this.at] === '%' ? 2 : 1;
    } while (!this.accept(']'));
    return bracketedSet(pattern.slice(start, this.at - 1));
  }
}

/** The pattern must be without its `^` anchor. */
export function stepsOf(pattern: string): readonly Step[] {
  const cached = stepsByPattern.get(pattern);
  if (cached) return cached;
  const steps = new PatternReader(untilNul(pattern)).read();
  if (stepsByPattern.size === CACHED_PATTERNS) stepsByPattern.clear();
  // The key is a copy, because a short string can be a slice that keeps a long one alive.
  if (pattern.length <= CACHED_PATTERN_LENGTH) stepsByPattern.set([...pattern].join(''), steps);
  return steps;
}

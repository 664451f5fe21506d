import { libraryError } from '../errors.ts';
import { chargeReading, spend } from '../meter.ts';
import type { Value } from '../values.ts';
import { Action, type Step, stepsOf } from './pattern.ts';

const NO_MATCH = -1;
const MAX_CAPTURES = 32;
/** How many repetitions and captures one match may be inside of. */
const MAX_DEPTH = 5000;
const BYTES_PER_TICK = 16;

/** In place of a capture's end. */
const STILL_OPEN = -1;
const POSITION_ONLY = -2;

/** Matches a pattern against one text by backtracking. That can take exponential time, so every try spends a tick. */
export class Matcher {
  /** The bounds of the latest match. */
  start = 0;
  end = 0;
  captureCount = 0;
  private readonly captureStarts: number[] = [];
  private readonly captureEnds: number[] = [];
  private readonly steps: readonly Step[];
  readonly isAnchored: boolean;

  constructor(
    private readonly text: string,
    pattern: string,
    mayAnchor = true,
  ) {
    chargeReading(pattern.length);
    this.isAnchored = mayAnchor && pattern.startsWith('^');
    this.steps = stepsOf(this.isAnchored ? pattern.slice(1) : pattern);
  }

  /** Looks for the first match from an offset on. */
  search(from: number): boolean {
    const last = this.isAnchored ? from : this.text.length;
    for (let start = from; start <= last; start++) {
      this.captureCount = 0;
      const end = this.match(start, 0, 0);
      if (end === NO_MATCH) continue;
      this.start = start;
      this.end = end;
      return true;
    }
    return false;
  }

  get matched(): string {
    return this.text.slice(this.start, this.end);
  }

  /** Counting from 0. In a pattern with none, the whole match is the first. */
  capture(index: number): string | number {
    if (index >= this.captureCount) {
      if (index === 0) return this.matched;
      throw libraryError('invalid capture index');
    }
    const end = this.captureEnds[index];
    if (end === STILL_OPEN) throw libraryError('unfinished capture');
    return end === POSITION_ONLY ? this.captureStarts[index] + 1 : this.text.slice(this.captureStarts[index], end);
  }

  captures(): Value[] {
    const captures = [this.capture(0)];
    while (captures.length < this.captureCount) captures.push(this.capture(captures.length));
    return captures;
  }

  /** Matches the steps from `firstStep` on, and returns the offset where the match ends. */
  private match(from: number, firstStep: number, depth: number): number {
    if (depth > MAX_DEPTH) throw libraryError('pattern too complex');
    const { steps, text } = this;
    let at = from;
    for (let index = firstStep; index < steps.length && at !== NO_MATCH; index++) {
      const step = steps[index];
      spend(1);
      switch (step.action) {
        case Action.One:
          at = this.isIn(step, at) ? at + 1 : NO_MATCH;
          break;
        case Action.Optional: {
          const end = this.isIn(step, at) ? this.match(at + 1, index + 1, depth + 1) : NO_MATCH;
          if (end !== NO_MATCH) return end;
          break;
        }
        case Action.Any:
        case Action.Some:
          return this.matchMost(at, index, depth + 1);
        case Action.Fewest:
          return this.matchFewest(at, index, depth + 1);
        case Action.OpenCapture:
        case Action.CapturePosition:
          return this.openCapture(at, index, depth + 1);
        case Action.CloseCapture:
          return this.closeCapture(at, index, depth + 1);
        case Action.BackReference:
          at = this.skipCaptured(at, Number(step.text) - 1);
          break;
        case Action.Balance:
          at = this.skipBalanced(at, step.text);
          break;
        case Action.Frontier:
          if (step.set[text.charCodeAt(at - 1) || 0] || !step.set[text.charCodeAt(at) || 0]) return NO_MATCH;
          break;
        case Action.End:
          return at === text.length ? at : NO_MATCH;
        case Action.Fail:
          throw libraryError(step.text);
      }
    }
    return at;
  }

  private isIn(step: Step, at: number): boolean {
    return at < this.text.length && step.set[this.text.charCodeAt(at)] === 1;
  }

  private matchMost(from: number, index: number, depth: number): number {
    const step = this.steps[index];
    let at = from;
    while (this.isIn(step, at)) if ((++at & (BYTES_PER_TICK - 1)) === 0) spend(1);
    for (const least = step.action === Action.Some ? from + 1 : from; at >= least; at--) {
      const end = this.match(at, index + 1, depth);
      if (end !== NO_MATCH) return end;
    }
    return NO_MATCH;
  }

  private matchFewest(from: number, index: number, depth: number): number {
    for (let at = from; ; at++) {
      const end = this.match(at, index + 1, depth);
      if (end !== NO_MATCH || !this.isIn(this.steps[index], at)) return end;
    }
  }

  private openCapture(at: number, index: number, depth: number): number {
    if (this.captureCount === MAX_CAPTURES) throw libraryError('too many captures');
    this.captureStarts[this.captureCount] = at;
    this.captureEnds[this.captureCount++] =
      this.steps[index].action === Action.OpenCapture ? STILL_OPEN : POSITION_ONLY;
    const end = this.match(at, index + 1, depth);
    if (end === NO_MATCH) this.captureCount--;
    return end;
  }

  private closeCapture(at: number, index: number, depth: number): number {
    let open = this.captureCount - 1;
    while (open >= 0 && this.captureEnds[open] !== STILL_OPEN) open--;
    if (open < 0) throw libraryError('invalid pattern capture');
    this.captureEnds[open] = at;
    const end = this.match(at, index + 1, depth);
    if (end === NO_MATCH) this.captureEnds[open] = STILL_OPEN;
    return end;
  }

  private skipCaptured(at: number, index: number): number {
    if (index < 0 || index >= this.captureCount || this.captureEnds[index] === STILL_OPEN) {
      throw libraryError('invalid capture index');
    }
    const captured = this.capture(index);
    if (typeof captured !== 'string') return NO_MATCH;
    chargeReading(captured.length);
    return this.text.startsWith(captured, at) ? at + captured.length : NO_MATCH;
  }

  private skipBalanced(from: number, [opening, closing]: string): number {
    const { text } = this;
    if (text[from] !== opening) return NO_MATCH;
    for (let at = from + 1, depth = 1; at < text.length; at++) {
      spend(1);
      if (text[at] === closing) depth--;
      else if (text[at] === opening) depth++;
      if (depth === 0) return at + 1;
    }
    return NO_MATCH;
  }
}

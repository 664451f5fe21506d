/**
 * Matches a regular expression in time that is linear in the text. The expression becomes a graph of steps, and all the
 * steps that a match could have reached advance together, a character at a time. So nothing is ever tried twice.
 */

import type { Slice } from '../../../bytes/slice.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { PatternNode } from './pattern-parser.ts';
import { parsePattern } from './pattern-parser.ts';

const MAX_PATTERN_BYTES = 4096;
const MAX_STEPS = 10_000;
const MAX_KEPT_PATTERNS = 64;
const TOO_LARGE = new CommandError('ERR regular expression is too large');
const FINAL = 0;

interface Step {
  readonly test?: RegExp;
  readonly takesCharacter?: boolean;
  readonly next: number[];
}

export class Pattern {
  private readonly steps: Step[] = [{ next: [] }];
  private readonly first: number;

  constructor(root: PatternNode) {
    this.first = this.compile(root, FINAL);
  }

  /** Whether it matches anywhere. `spend` is told of the steps taken, and may throw. */
  matches(text: string, spend: (stepCount: number) => void): boolean {
    const { steps } = this;
    const reachedAt = new Int32Array(steps.length).fill(-1);
    spend(steps.length >> 4);
    let pending: number[] = [];
    for (let at = 0; at <= text.length; at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1) {
      const advanced: number[] = [];
      let stepCount = 0;
      for (let id: number | undefined = this.first; id !== undefined; id = pending.pop()) {
        if (id === FINAL) return true;
        if (reachedAt[id] === at) continue;
        reachedAt[id] = at;
        stepCount++;
        const { test, takesCharacter, next } = steps[id];
        if (test) test.lastIndex = at;
        if (test?.test(text) ?? true) (takesCharacter ? advanced : pending).push(...next);
      }
      spend(stepCount);
      pending = advanced;
    }
    return false;
  }

  private add(step: Step): number {
    if (this.steps.length === MAX_STEPS) throw TOO_LARGE;
    return this.steps.push(step) - 1;
  }

  /** Returns the node's first step. Each call adds one, so that MAX_STEPS bounds its time too. */
  private compile(node: PatternNode, after: number): number {
    if ('test' in node) return this.add({ test: node.test, takesCharacter: node.kind === 'character', next: [after] });
    if (node.kind === 'repeat') return this.add({ next: [this.compileRepeat(node, after)] });
    if (node.kind === 'choice') return this.add({ next: node.parts.map((part) => this.compile(part, after)) });
    if (node.parts.length === 0) return this.add({ next: [after] });
    return node.parts.reduceRight((next, part) => this.compile(part, next), after);
  }

  private compileRepeat({ body, min, max }: Extract<PatternNode, { kind: 'repeat' }>, after: number): number {
    let first = after;
    if (max === Number.POSITIVE_INFINITY) {
      first = this.add({ next: [after] });
      this.steps[first].next.push(this.compile(body, first));
    } else {
      for (let left = max - min; left > 0; left--) first = this.add({ next: [this.compile(body, first), after] });
    }
    for (let left = min; left > 0; left--) first = this.compile(body, first);
    return first;
  }
}

const kept = new Map<string, Pattern | undefined>();

/** Undefined if it is not valid: such an expression matches nothing. `spend` is as for `matches`. */
export function compilePattern(utf8: Slice, spend: (stepCount: number) => void): Pattern | undefined {
  if (utf8.length > MAX_PATTERN_BYTES) throw TOO_LARGE;
  const source = utf8.toBuffer().toString();
  spend(source.length);
  if (kept.has(source)) return kept.get(source);
  if (kept.size === MAX_KEPT_PATTERNS) kept.clear();
  try {
    kept.set(source, new Pattern(parsePattern(source)));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    kept.set(source, undefined);
  }
  return kept.get(source);
}

/**
 * Finds whether a regular expression matches anywhere in some bytes, in time that is linear in their length. JavaScript's
 * own RegExp backtracks, so that one careless pattern could stall the server for hours.
 *
 * The expression becomes a graph of steps (Thompson's construction). A state is the set of steps that a match could have
 * reached, with the kind of the byte before. States are made as the text calls for them and remember their successors,
 * so most bytes cost one look-up.
 */

import type { Slice } from '../../../bytes/slice.ts';
import type { RegexNode } from './regex-parser.ts';
import { Assertion, invalidRegex, RegexParser, WORD_BYTES } from './regex-parser.ts';

const MAX_STEPS = 100_000;
/** About so many bytes of states are kept by one expression before it forgets them all. */
const MAX_STATE_BYTES = 512 * 1024;
const MAX_KEPT_REGEXES = 8;
const BYTE_VALUES = 256;
const NEWLINE = 0x0a;

const UNKNOWN = -1;
const MATCHED = -2;
const FINAL_STEP = 0;

/** What lies on one side of a place in the text. */
enum Side {
  Nothing,
  Newline,
  Word,
  Other,
}

/** It takes a byte if it has `members`. Otherwise it goes on at once, if its assertion holds. */
interface Step {
  readonly members?: Uint8Array;
  readonly assertion?: Assertion;
  readonly next: number[];
}

interface State {
  readonly steps: readonly number[];
  readonly before: Side;
  matchesAtEnd: boolean | undefined;
}

function sideOf(byte: number): Side {
  if (byte === NEWLINE) return Side.Newline;
  return WORD_BYTES[byte] ? Side.Word : Side.Other;
}

const ASSERTIONS: Record<Assertion, (before: Side, after: Side) => boolean> = {
  [Assertion.Start]: (before) => before === Side.Nothing,
  [Assertion.End]: (_, after) => after === Side.Nothing,
  [Assertion.LineStart]: (before) => before <= Side.Newline,
  [Assertion.LineEnd]: (_, after) => after <= Side.Newline,
  [Assertion.WordStart]: (before, after) => before !== Side.Word && after === Side.Word,
  [Assertion.WordEnd]: (before, after) => before === Side.Word && after !== Side.Word,
  [Assertion.Boundary]: (before, after) => isBoundary(before, after),
  [Assertion.NoBoundary]: (before, after) => !isBoundary(before, after),
};

/** For Redis, either end of the text is one. */
function isBoundary(before: Side, after: Side): boolean {
  return before === Side.Nothing || after === Side.Nothing || (before === Side.Word) !== (after === Side.Word);
}

export class Regex {
  private readonly steps: Step[] = [{ next: [] }];
  private readonly firstStep: number;
  private states: State[] = [];
  private readonly stateIds = new Map<string, number>();
  private stateBytes = 0;
  /** For each state, its successor by each byte. */
  private successors = new Int16Array(0);

  constructor(root: RegexNode) {
    this.firstStep = this.compile(root, FINAL_STEP);
    this.forgetStates();
  }

  matches({ region: { bytes }, start, end }: Slice): boolean {
    let id = 0;
    for (let at = start; at < end; at++) {
      const known = this.successors[id * BYTE_VALUES + bytes[at]];
      id = known === UNKNOWN ? this.findSuccessor(id, bytes[at]) : known;
      if (id === MATCHED) return true;
    }
    const state = this.states[id];
    state.matchesAtEnd ??= this.reachable(state, Side.Nothing).has(FINAL_STEP);
    return state.matchesAtEnd;
  }

  private add(step: Step): number {
    if (this.steps.length === MAX_STEPS) throw invalidRegex(`its repetitions make more than ${MAX_STEPS} steps`);
    return this.steps.push(step) - 1;
  }

  /** Returns the first step of a node, whose last steps lead to `next`. */
  private compile(node: RegexNode, next: number): number {
    if (node.kind === 'bytes') return this.add({ members: node.members, next: [next] });
    if (node.kind === 'assertion') return this.add({ assertion: node.assertion, next: [next] });
    if (node.kind === 'repeat') return this.compileRepeat(node.body, node.min, node.max, next);
    if (node.kind === 'choice') return this.add({ next: node.parts.map((part) => this.compile(part, next)) });
    return node.parts.reduceRight((following, part) => this.compile(part, following), next);
  }

  private compileRepeat(body: RegexNode, min: number, max: number, next: number): number {
    let first = this.add({ next: [next] });
    if (max === Infinity) this.steps[first].next.push(this.compile(body, first));
    else for (let left = max - min; left > 0; left--) first = this.add({ next: [this.compile(body, first), next] });
    for (let left = min; left > 0; left--) first = this.compile(body, first);
    return first;
  }

  /** The steps that can be reached without taking a byte. A match may begin anywhere, so the first is among them. */
  private reachable({ steps, before }: State, after: Side): Set<number> {
    const reached = new Set(steps).add(this.firstStep);
    for (const id of reached) {
      const { members, assertion, next } = this.steps[id];
      if (members !== undefined || (assertion !== undefined && !ASSERTIONS[assertion](before, after))) continue;
      for (const following of next) reached.add(following);
    }
    return reached;
  }

  private findSuccessor(from: number, byte: number): number {
    const reached = this.reachable(this.states[from], sideOf(byte));
    const taken = new Set<number>();
    for (const id of reached) if (this.steps[id].members?.[byte]) taken.add(this.steps[id].next[0]);
    const isFull = this.stateBytes > MAX_STATE_BYTES;
    if (isFull) this.forgetStates();
    const steps = [...taken].sort((a, b) => a - b);
    const successor = reached.has(FINAL_STEP) ? MATCHED : this.idOf(steps, sideOf(byte));
    if (!isFull) this.successors[from * BYTE_VALUES + byte] = successor;
    return successor;
  }

  private idOf(steps: readonly number[], before: Side): number {
    const name = `${before} ${steps}`;
    const known = this.stateIds.get(name);
    if (known !== undefined) return known;
    const id = this.states.push({ steps, before, matchesAtEnd: undefined }) - 1;
    this.stateIds.set(name, id);
    this.stateBytes += BYTE_VALUES * Int16Array.BYTES_PER_ELEMENT + 2 * name.length;
    if (id * BYTE_VALUES === this.successors.length) {
      const larger = new Int16Array(2 * (id + 1) * BYTE_VALUES).fill(UNKNOWN);
      larger.set(this.successors);
      this.successors = larger;
    }
    return id;
  }

  private forgetStates(): void {
    this.states = [];
    this.stateIds.clear();
    this.stateBytes = 0;
    this.successors.fill(UNKNOWN);
    this.idOf([], Side.Nothing);
  }
}

const recent = new Map<string, Regex>();

/** Throws a CommandError. The last few are kept, since a program asks for the same ones again and again. */
export function compileRegex(source: string, ignoresCase: boolean): Regex {
  const name = `${ignoresCase} ${source}`;
  const regex = recent.get(name) ?? new Regex(new RegexParser(source, ignoresCase).parse());
  if (recent.size === MAX_KEPT_REGEXES && !recent.has(name)) recent.clear();
  recent.set(name, regex);
  return regex;
}

/** Reads paths as RedisJSON has them. That is older than RFC 9535, and differs from it in many details. */

import { isUtf8 } from 'node:buffer';
import { Slice } from '../../../bytes/slice.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import { MAX_PATH_BYTES } from '../limits.ts';
import type { Location } from '../node.ts';
import { JsonNode } from '../node.ts';
import { NOT_UTF8, parseJson } from '../text/parser.ts';
import { Byte } from '../text/scanning.ts';
import { quoted, unquoted } from '../text/strings.ts';
import type { Filter, Operator, Path, Step, Term } from './path.ts';

const MAX_FILTER_DEPTH = 64;
const TOO_COMPLEX = new CommandError('ERR a path cannot be longer than 64 KB, or nest filters more than 64 deep');
const SPACES = /[ \t\r\n]*/y;
const BARE_NAME = /[\w#$%+\-/:;^`~]+/y;
const INTEGER = /-?(?:0|[1-9]\d*)/y;
const STRIDE = /[1-9]\d*/y;
const DECIMAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?/y;
const STRING = /"(?:[^"\\]|\\["'\\])*"|'(?:[^'\\]|\\["'\\])*'/y;
const OPERATOR = /[=!<>]=|=~|[<>]/y;
const WORD = /true|false|null/y;

/** All text is latin1. */
class PathParser {
  private at = 1;
  private depth = 0;

  constructor(private readonly source: string) {}

  parse(): Step[] {
    const steps = this.steps();
    return this.at === this.source.length ? steps : this.fail("EOI, '..'");
  }

  private skipSpaces(): void {
    SPACES.lastIndex = this.at;
    SPACES.test(this.source);
    this.at = SPACES.lastIndex;
  }

  private take(token: RegExp): string | undefined {
    this.skipSpaces();
    token.lastIndex = this.at;
    const text = token.exec(this.source)?.[0];
    if (text !== undefined) this.at = token.lastIndex;
    return text;
  }

  private skip(sign: string): boolean {
    this.skipSpaces();
    const isThere = this.source.startsWith(sign, this.at);
    if (isThere) this.at += sign.length;
    return isThere;
  }

  private fail(expected: string): never {
    const { at } = this;
    throw new CommandError(
      `Error occurred at position ${at}, Error at position ${at}: expected one of the following: ${expected}`,
    );
  }

  private steps(): Step[] {
    const steps: Step[] = [];
    for (;;) {
      const descends = this.skip('..');
      if (descends) steps.push({ kind: 'descent' });
      const hasDot = descends || this.skip('.');
      const step = this.step();
      if (!step) return hasDot ? this.fail("<string>, '*'") : steps;
      steps.push(step);
    }
  }

  private step(): Step | undefined {
    if (this.skip('*')) return { kind: 'all' };
    const name = this.take(BARE_NAME);
    if (name !== undefined) return { kind: 'names', names: [Slice.of(`"${name}"`)] };
    if (!this.skip('[')) return undefined;
    const step = this.bracketed();
    return this.skip(']') ? step : this.fail("']'");
  }

  private bracketed(): Step {
    if (this.skip('*')) return { kind: 'all' };
    if (this.skip('?')) return { kind: 'filter', filter: this.filter() };
    const name = this.string();
    if (name) {
      const names = [name];
      while (this.skip(',')) names.push(this.string() ?? this.fail('<string>'));
      return { kind: 'names', names };
    }
    const first = this.take(INTEGER);
    if (this.skip(':')) {
      const to = Number(this.take(INTEGER) ?? Number.POSITIVE_INFINITY);
      return {
        kind: 'slice',
        from: Number(first ?? 0),
        to,
        stride: Number((this.skip(':') && this.take(STRIDE)) || 1),
      };
    }
    const indexes = [first ?? this.fail("'<string>[,<string>,...]', '<number>', ['start:end:steps'], '*'")];
    while (this.skip(',')) indexes.push(this.take(INTEGER) ?? this.fail("'<number>'"));
    return { kind: 'indexes', indexes: indexes.map((index) => Number(index) + 0) };
  }

  private string(): Slice | undefined {
    const text = this.take(STRING);
    return text === undefined ? undefined : quoted(Slice.of(text.slice(1, -1).replace(/\\(.)/g, '$1'))).copy();
  }

  private filter(): Filter {
    if (++this.depth > MAX_FILTER_DEPTH) throw TOO_COMPLEX;
    const filter = this.joined('or', '||', () => this.joined('and', '&&', () => this.condition()));
    this.depth--;
    return filter;
  }

  private joined(kind: 'and' | 'or', sign: string, read: () => Filter): Filter {
    const parts = [read()];
    while (this.skip(sign)) parts.push(read());
    return parts.length === 1 ? parts[0] : { kind, parts };
  }

  private condition(): Filter {
    if (this.skip('(')) {
      const inner = this.filter();
      return this.skip(')') ? inner : this.fail("and, or, ')'");
    }
    const left = this.term();
    const operator = this.take(OPERATOR) as Operator | undefined;
    return operator ? { kind: 'comparison', left, operator, right: this.term() } : { kind: 'exists', term: left };
  }

  private term(): Term {
    if (this.skip('@')) return { kind: 'current', steps: this.steps() };
    if (this.skip('$')) return { kind: 'root', steps: this.steps() };
    const scalar = this.take(DECIMAL) ?? this.take(WORD);
    const text = scalar === undefined ? this.string() : parseJson(Slice.of(scalar)).bytes;
    return {
      kind: 'literal',
      value: JsonNode.ofText(text ?? this.fail("<number>, <string>, '@', '$', true, false, null")),
    };
  }
}

function singleStepOf(step: Step): number | Slice | undefined {
  if (step.kind === 'names') return step.names.length === 1 ? step.names[0] : undefined;
  return step.kind === 'indexes' && step.indexes.length === 1 ? step.indexes[0] : undefined;
}

/** A legacy path is any that does not begin as `$` does. Commands answer it with one result in place of a list. */
export function isLegacyPath(text: Slice): boolean {
  if (text.length === 0 || text.at(0) !== 0x24) return true;
  return text.length > 1 && text.at(1) !== Byte.Point && text.at(1) !== Byte.OpenArray;
}

function parsePath(text: Slice): Path {
  if (text.length > MAX_PATH_BYTES) throw TOO_COMPLEX;
  if (!isUtf8(text.toBuffer())) throw NOT_UTF8;
  const given = text.toString();
  const source = !isLegacyPath(text) ? given : given === '.' ? '$' : given[0] === '.' ? `$${given}` : `$.${given}`;
  const steps = new PathParser(source).parse();
  const singleSteps = steps.map(singleStepOf);
  return { steps, singleSteps: singleSteps.includes(undefined) ? undefined : (singleSteps as Location) };
}

const KEPT_PATH_BITS = 8;
const MAX_KEPT_PATH_BYTES = 256;
const keptTexts = new Array<Slice>(1 << KEPT_PATH_BITS).fill(Slice.of('$'));
const keptPaths = new Array<Path>(1 << KEPT_PATH_BITS).fill({ steps: [], singleSteps: [] });

/** Throws a CommandError. An application uses few paths, so those that were used last are not parsed again. */
export function compilePath(text: Slice): Path {
  if (text.length > MAX_KEPT_PATH_BYTES) return parsePath(text);
  const { region, start, end } = text;
  let hash = 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ region.bytes[at], 0x9e37_79b1);
  const place = hash >>> (32 - KEPT_PATH_BITS);
  if (!keptTexts[place].equals(text)) {
    keptPaths[place] = parsePath(text);
    keptTexts[place] = text.copy();
  }
  return keptPaths[place];
}

/** The path that leads to one location and no other. */
export function formatLocation(location: Location): string {
  const format = (name: Slice) => `"${unquoted(name).toString().replace(/["\\]/g, '\\$&')}"`;
  return `$${location.map((step) => `[${typeof step === 'number' ? step : format(step)}]`).join('')}`;
}

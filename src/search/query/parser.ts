/**
 * Parses a query. The dialects differ in how far an operator reaches:
 *
 *                     dialect 1          from dialect 2 on
 *     a "b" | c       a ("b" | c)        (a "b") | c
 *     a b | c         (a b) | c          (a b) | c
 *     -a b            -(a b)             (-a) b
 *     @f:a b | c      @f:((a b) | c)     ((@f:a) b) | c
 *
 * One thing is as Redis has it, though no one would choose it: from dialect 2 on, a pattern, a fuzzy term, a number or a
 * parameter clings to what comes before it, so `-a b*` is `-(a b*)`.
 */
import { CommandError } from '../../core/command/errors.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import { MAX_QUERY_DEPTH } from '../limits.ts';
import type { Definition, Field } from '../schema/definition.ts';
import { readAttributes } from './attributes.ts';
import { readBrackets, readComparison, readNearest, readTags } from './clauses.ts';
import type { Deadline } from './deadline.ts';
import { intersectionOf, type Part, unionOf } from './joining.ts';
import { type Comparison, faultAt, type Token, type TokenKind } from './lexer.ts';
import { Operands } from './operands.ts';
import type { QueryOptions } from './options.ts';
import type { QueryNode } from './syntax.ts';
import { WordReader } from './words.ts';

const TOO_DEEP = new CommandError(`The query is nested more than ${MAX_QUERY_DEPTH} levels deep`);
const COMPARISONS: readonly TokenKind[] = ['==', '!=', '<', '<=', '>', '>='];
const CLINGING: readonly TokenKind[] = ['wildcard', '%', 'number', 'parameter'];
const SEQUENCE_ENDS: readonly TokenKind[] = [')', '|', '=>', 'end'];
/** In dialect 1, what ends the reach of each operator. */
const REACH_ENDS = { not: ['-', '~', 'quoted'], optional: ['~'] } as const;

class Parser {
  private readonly words: WordReader;
  private depth = 0;
  private isInField = false;

  constructor(
    private readonly input: Operands,
    definition: Definition,
  ) {
    this.words = new WordReader(input, definition);
  }

  whole(): QueryNode {
    const { input } = this;
    if (input.isAt('end')) return { kind: 'nothing' };
    let root: QueryNode = this.everything() ?? this.expression() ?? { kind: 'nothing' };
    if (!input.isFirstDialect && input.accept('=>')) {
      input.expect('[');
      root = readNearest(input, root);
    }
    input.expect('end');
    return root;
  }

  /** A lone star, which from dialect 2 on may stand in parentheses. */
  private everything(): Part {
    const { input } = this;
    const depth = input.isFirstDialect ? 0 : input.countParenthesesBeforeStar();
    if (depth === 0 && !input.isAt('*')) return undefined;
    for (let opened = 0; opened < depth; opened++) input.expect('(');
    input.expect('*');
    for (let closed = 0; closed < depth; closed++) input.expect(')');
    return { kind: 'all' };
  }

  private expression(): Part {
    if (this.input.isFirstDialect) return this.sequence(() => this.alternatives(() => this.unary()));
    return this.alternatives(() => this.sequence(() => this.unary()));
  }

  private alternatives(read: () => Part): Part {
    const parts = [read()];
    while (this.input.accept('|')) parts.push(read());
    return unionOf(parts);
  }

  private sequence(read: () => Part, furtherEnds: readonly TokenKind[] = []): Part {
    const { input } = this;
    const parts = [read()];
    while (!SEQUENCE_ENDS.includes(input.token.kind) && !furtherEnds.includes(input.token.kind)) parts.push(read());
    return intersectionOf(parts);
  }

  private unary(): Part {
    const { input } = this;
    if (++this.depth > MAX_QUERY_DEPTH) throw TOO_DEEP;
    const kind = input.accept('-') ? 'not' : input.accept('~') ? 'optional' : undefined;
    const part = kind ? this.operation(kind) : this.primary();
    readAttributes(input, part);
    this.depth--;
    return part;
  }

  private operation(kind: 'not' | 'optional'): Part {
    const child = this.input.isFirstDialect
      ? this.sequence(() => this.alternatives(() => this.unary()), REACH_ENDS[kind])
      : this.withClinging();
    return child && { kind, child };
  }

  private withClinging(): Part {
    const { input } = this;
    const parts = [this.unary()];
    while (input.token.affix || CLINGING.includes(input.token.kind)) parts.push(this.unary());
    return intersectionOf(parts);
  }

  private primary(): Part {
    const { input, words } = this;
    if (input.isAt('field')) return this.clause();
    if (input.accept('(')) {
      const part = this.expression();
      input.expect(')');
      return part;
    }
    if (!input.isFirstDialect) return this.missing() ?? words.read();
    const isRun = input.isAtValue;
    const parts = [words.read()];
    while (isRun && input.isAtValue) parts.push(words.read());
    return intersectionOf(parts);
  }

  private missing(): Part {
    const { input } = this;
    if (input.following.kind !== '(' || !input.acceptWord('ismissing')) return undefined;
    input.expect('(');
    const name = input.expect('field');
    input.expect(')');
    const field = input.fieldOf(name) as Field;
    if (field.flags.has('INDEXMISSING')) return { kind: 'missing', field };
    throw faultAt("'ismissing' requires defining the field with 'INDEXMISSING'", name);
  }

  private clause(): Part {
    const { input } = this;
    if (this.isInField && !input.isFirstDialect) input.fail();
    const name = input.take();
    input.fieldOf(name);
    if (COMPARISONS.includes(input.token.kind)) return readComparison(input, name, input.take().kind as Comparison);
    const names = [name];
    while (input.accept('|')) names.push(input.accept('field') ?? input.expect('word'));
    input.expect(':');
    if (names.length === 1 && input.accept('{')) return readTags(input, name);
    if (names.length === 1 && input.accept('[')) return readBrackets(input, name);
    return this.textIn(names);
  }

  private textIn(names: readonly Token[]): Part {
    const { input, isInField } = this;
    this.isInField = true;
    const part = input.isFirstDialect ? this.alternatives(() => this.unary()) : this.withClinging();
    this.isInField = isInField;
    const fields = names.flatMap((name) => input.fieldOf(name, 'TEXT') ?? []);
    if (part) part.fields = part.fields?.filter((field) => fields.includes(field)) ?? fields;
    return part;
  }
}

export function parseQuery(text: string, index: SearchIndex, options: QueryOptions, deadline: Deadline): QueryNode {
  return new Parser(new Operands(text, index, options, deadline), index.definition).whole();
}

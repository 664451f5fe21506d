/**
 * The language of APPLY and FILTER.
 *
 *     either    = both { "||" both }
 *     both      = negation { "&&" negation }
 *     negation  = "!" negation | the levels of operators.ts, over powers
 *     power     = signed [ "^" power ]
 *     signed    = ("-" | "+") signed | atom
 *     atom      = number | string | @property | $parameter | NULL | name "(" [ either { "," either } ] ")" | "(" either ")"
 *
 * The parser builds closures as it goes. No source text is generated, so whatever a user wrote stays data. A chain such
 * as `a || b || c` becomes one loop, and only true nesting uses the stack.
 */
import { CommandError } from '../../core/common/command-error.ts';
import { checkArgumentCount, FUNCTIONS } from './functions.ts';
import { Lexer, unescaped } from './lexer.ts';
import { OPERATOR_LEVELS, type Operator, operand, power } from './operators.ts';
import { isTrue, toNumber, type Value } from './values.ts';

export const MAX_EXPRESSION_DEPTH = 128;
const MAX_ARGUMENT_BYTES = 32 * 1024 ** 2;
const MAX_MATCHED_TERMS = 100;

/** Throws a CommandError if the row's values do not suit it. */
export type Expression<Row> = (row: Row) => Value;
type Property<Row> = (row: Row) => Value | undefined;

/** What the names in an expression stand for. It is asked while compiling, and may refuse with a CommandError. */
export interface Scope<Row> {
  property(name: string): Property<Row>;
  parameter?(name: string): string | undefined;
  /** The terms of the query that a row's document holds. */
  matchedTerms?(): (row: Row) => readonly string[];
  /** Is told of the work of functions on long strings, and may throw. */
  spend?(work: number): void;
}

export function compileExpression<Row>(text: string, scope: Scope<Row>): Expression<Row> {
  return new Compiler(new Lexer(text), scope).whole();
}

export type Lookup = (name: string) => Value | undefined;

/** The FILTER of an index. A document on which it fails, as for lack of a field, does not pass. */
export function compileFilter(text: string): (lookup: Lookup) => boolean {
  const expression = compileExpression<Lookup>(text, { property: (name) => (lookup) => lookup(name) });
  return (lookup) => {
    try {
      return isTrue(expression(lookup));
    } catch (error) {
      if (error instanceof CommandError) return false;
      throw error;
    }
  };
}

class Compiler<Row> {
  private depth = 0;
  /** For each expression that is a lone property, the form that does not fail if a row lacks it. */
  private readonly properties = new Map<Expression<Row>, Property<Row>>();

  constructor(
    private readonly lexer: Lexer,
    private readonly scope: Scope<Row>,
  ) {}

  whole(): Expression<Row> {
    const expression = this.either();
    if (this.lexer.kind !== 'end') throw this.lexer.syntaxError();
    return expression;
  }

  private either(): Expression<Row> {
    const parts = this.joinedBy('||', () => this.both());
    return parts.length === 1 ? parts[0] : (row) => Number(parts.some((part) => isTrue(part(row))));
  }

  private both(): Expression<Row> {
    const parts = this.joinedBy('&&', () => this.negation());
    return parts.length === 1 ? parts[0] : (row) => Number(parts.every((part) => isTrue(part(row))));
  }

  private negation(): Expression<Row> {
    if (!this.lexer.accept('!')) return this.chain(0);
    const negated = this.nested(() => this.negation());
    return (row) => Number(!isTrue(negated(row)));
  }

  private chain(level: number): Expression<Row> {
    if (level === OPERATOR_LEVELS.length) return this.power();
    const first = this.chain(level + 1);
    const links: { operator: Operator; right: Expression<Row> }[] = [];
    while (this.lexer.sign in OPERATOR_LEVELS[level]) {
      links.push({ operator: OPERATOR_LEVELS[level][this.lexer.advance()], right: this.chain(level + 1) });
    }
    if (links.length === 0) return first;
    return (row) => {
      let value = first(row);
      for (const { operator, right } of links) value = operator(value, right(row));
      return value;
    };
  }

  private power(): Expression<Row> {
    const base = this.signed();
    if (!this.lexer.accept('^')) return base;
    const exponent = this.nested(() => this.power());
    return (row) => power(base(row), exponent(row));
  }

  private signed(): Expression<Row> {
    const { sign } = this.lexer;
    if (sign === '!') return this.negation();
    if (sign !== '-' && sign !== '+') return this.atom();
    const factor = this.lexer.advance() === '-' ? -1 : 1;
    const magnitude = this.nested(() => this.signed());
    return (row) => factor * operand(magnitude(row));
  }

  private atom(): Expression<Row> {
    const { lexer } = this;
    switch (lexer.kind) {
      case 'number':
        return constant(Number(lexer.advance().replace(/inf/i, 'Infinity')));
      case 'string':
        return constant(unescaped(lexer.advance().slice(1, -1)));
      case 'property':
        return this.property(unescaped(lexer.advance().slice(1)));
      case 'parameter':
        return this.parameter(unescaped(lexer.advance().slice(1)));
      case 'word':
        return this.word(lexer.advance());
      default: {
        lexer.expect('(');
        const inner = this.nested(() => this.either());
        lexer.expect(')');
        return inner;
      }
    }
  }

  private property(name: string): Expression<Row> {
    const read = this.scope.property(name);
    const lack = new CommandError(
      `Could not find the value for a parameter name, consider using EXISTS if applicable for ${name}`,
    );
    const expression = (row: Row) => {
      const value = read(row);
      if (value === undefined) throw lack;
      return value;
    };
    this.properties.set(expression, read);
    return expression;
  }

  private parameter(name: string): Expression<Row> {
    const value = this.scope.parameter?.(name);
    if (value === undefined) throw new CommandError(`No such parameter \`${name}\``);
    return constant(value);
  }

  private word(name: string): Expression<Row> {
    if (this.lexer.accept('(')) return this.call(name);
    if (name.toUpperCase() === 'NULL') return constant(null);
    throw new CommandError(`Unknown symbol '${name}'`);
  }

  private call(name: string): Expression<Row> {
    const args = this.lexer.sign === ')' ? [] : this.nested(() => this.joinedBy(',', () => this.either()));
    this.lexer.expect(')');
    const lowered = name.toLowerCase();
    if (lowered === 'exists') return this.exists(args);
    if (lowered === 'case') return this.choice(args);
    if (lowered === 'matched_terms') return this.matchedTerms(args);
    const found = FUNCTIONS.get(lowered);
    if (found === undefined) throw new CommandError(`Unknown function name '${name}'`);
    checkArgumentCount(lowered, args.length, found.least, found.most);
    const { spend } = this.scope;
    return (row) => {
      const values: Value[] = [];
      let textBytes = 0;
      for (const arg of args) {
        const value = arg(row);
        if (typeof value === 'string') textBytes += value.length;
        if (textBytes > MAX_ARGUMENT_BYTES) throw new CommandError(`The arguments of '${lowered}' are too long`);
        values.push(value);
      }
      spend?.(textBytes);
      return found.run(values);
    };
  }

  private exists(args: Expression<Row>[]): Expression<Row> {
    checkArgumentCount('exists', args.length, 1);
    const read = this.properties.get(args[0]) ?? args[0];
    return (row) => Number((read(row) ?? null) !== null);
  }

  /** Only the branch that is taken is evaluated, so `case(exists(@a), @a, 0)` does not fail. */
  private choice(args: Expression<Row>[]): Expression<Row> {
    checkArgumentCount('case', args.length, 3);
    const [condition, ifTrue, ifFalse] = args;
    return (row) => (isTrue(condition(row)) ? ifTrue(row) : ifFalse(row));
  }

  private matchedTerms(args: Expression<Row>[]): Expression<Row> {
    checkArgumentCount('matched_terms', args.length, 0, 1);
    const termsOf = this.scope.matchedTerms?.();
    return (row) => {
      const wanted = toNumber(args[0]?.(row)) ?? 0;
      const terms = termsOf?.(row).slice(0, wanted >= 1 ? Math.min(wanted, MAX_MATCHED_TERMS) : MAX_MATCHED_TERMS);
      return terms?.length ? terms : null;
    };
  }

  private joinedBy(sign: string, part: () => Expression<Row>): Expression<Row>[] {
    const parts = [part()];
    while (this.lexer.accept(sign)) parts.push(part());
    return parts;
  }

  private nested<T>(parse: () => T): T {
    if (++this.depth > MAX_EXPRESSION_DEPTH) {
      throw new CommandError(`Expression is nested more than ${MAX_EXPRESSION_DEPTH} levels deep`);
    }
    const parsed = parse();
    this.depth--;
    return parsed;
  }
}

function constant(value: Value): () => Value {
  return () => value;
}

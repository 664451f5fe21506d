import { Slice } from '../../bytes/slice.ts';
import { toText } from '../../core/command/args.ts';
import { CommandError } from '../../core/command/errors.ts';
import { parseDouble } from '../../numbers/double.ts';
import type { Schema } from '../documents/source.ts';
import { MAX_PARAMETER_BYTES } from '../limits.ts';
import type { Field, FieldType } from '../schema/definition.ts';
import type { Deadline } from './deadline.ts';
import { faultAt, Lexer, type Token, unescaped } from './lexer.ts';
import type { QueryOptions } from './options.ts';

export const NEEDS_INDEXEMPTY = new CommandError(
  'Use `INDEXEMPTY` in field creation in order to index and query for empty strings',
);
const TOO_LONG = new CommandError(`The query uses more than ${MAX_PARAMETER_BYTES} bytes of parameters`);

export function numberIn(text: string): number | undefined {
  return parseDouble(Slice.of(text));
}

/** A lexer that also reads values: each is written out, or is a parameter, whose bytes are never read as syntax. */
export class Operands extends Lexer {
  private parameterBytes = 0;

  constructor(
    query: string,
    readonly schema: Schema,
    readonly options: QueryOptions,
    deadline: Deadline,
  ) {
    super(query, options.dialect, deadline);
  }

  /** Dialect 1 has no parameters, and finds nothing in a field that it does not know. */
  get isFirstDialect(): boolean {
    return this.options.dialect === 1;
  }

  get isAtValue(): boolean {
    return this.isAt('word') || this.isAt('number') || this.isAt('parameter');
  }

  parameterOf(token: Token): Slice {
    if (this.isFirstDialect) throw faultAt('Syntax error', token);
    const value = this.options.parameters.get(token.text);
    if (value === undefined) throw new CommandError(`No such parameter \`${token.text}\``);
    this.parameterBytes += value.length;
    if (this.parameterBytes > MAX_PARAMETER_BYTES) throw TOO_LONG;
    return value;
  }

  /** What a token stands for, with the escapes that it was written with. */
  rawTextOf(token: Token): string {
    return token.kind === 'parameter' ? toText(this.parameterOf(token)) : token.text;
  }

  textOf(token: Token): string {
    return token.kind === 'parameter' ? this.rawTextOf(token) : unescaped(token.text);
  }

  /** Takes a word, a number or a parameter. */
  takeValue(): string {
    return this.isAtValue ? this.textOf(this.take()) : this.fail();
  }

  takeNumber(): number {
    const sign = this.following.kind === 'parameter' && this.accept('-') ? -1 : 1;
    const token = this.accept('parameter') ?? this.expect('number');
    const text = this.rawTextOf(token);
    const number = numberIn(text);
    if (number !== undefined) return sign * number;
    if (token.kind === 'number') throw faultAt('Syntax error', token);
    throw new CommandError(`Invalid numeric value (${text}) for parameter \`${token.text}\``);
  }

  /** Undefined only in dialect 1. */
  fieldOf(token: Token, type?: FieldType): Field | undefined {
    const field = this.schema.fieldNamed(unescaped(token.text));
    if (field && (type === undefined || field.type === type)) return field;
    if (this.isFirstDialect) return undefined;
    throw faultAt(field ? `Expected a ${type} field` : 'Unknown field', token);
  }
}

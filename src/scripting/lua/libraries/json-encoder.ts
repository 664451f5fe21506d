import { type LuaError, libraryError } from '../errors.ts';
import { charge, TextBuilder } from '../meter.ts';
import { formatNumber } from '../number-text.ts';
import { metamethod } from '../operators.ts';
import { Table } from '../table.ts';
import { isTruthy, typeName, type Value } from '../values.ts';
import { ARRAY_MARK, type JsonSettings, MAX_JSON_DEPTH } from './json-settings.ts';

const NEEDS_ESCAPE = /[\0-\x1f"/\\\x7f]/g;
/** Up to here, a loop is quicker than the regular expression. */
const SHORT_TEXT_LENGTH = 24;
const IS_ESCAPED = Uint8Array.from({ length: 256 }, (_, code) => String.fromCharCode(code).search(NEEDS_ESCAPE) + 1);
const SPECIAL_ESCAPES = new Map(Object.entries({ '/': '\\/', '\x7f': '\\u007f' }));

export function encodeJson(value: Value, settings: JsonSettings): string {
  const encoder = new JsonEncoder(settings);
  encoder.value(value, 0);
  return encoder.output.finish();
}

function isShortAndPlain(text: string): boolean {
  if (text.length > SHORT_TEXT_LENGTH) return false;
  for (let index = 0; index < text.length; index++) if (IS_ESCAPED[text.charCodeAt(index)] === 1) return false;
  return true;
}

function refuse(value: Value, reason: string): LuaError {
  return libraryError(`Cannot serialise ${typeName(value)}: ${reason}`);
}

class JsonEncoder {
  readonly output = new TextBuilder();

  constructor(private readonly settings: JsonSettings) {}

  value(value: Value, depth: number): void {
    if (typeof value === 'string') this.string(value);
    else if (typeof value === 'number') this.output.add(this.numberText(value));
    else if (value instanceof Table) this.table(value, depth + 1);
    else if (typeof value === 'boolean' || value === undefined || value === null) this.output.add(`${value ?? null}`);
    else throw refuse(value, 'type not supported');
  }

  private string(text: string): void {
    const { output } = this;
    let done = 0;
    charge(text.length);
    if (isShortAndPlain(text)) {
      output.add(`"${text}"`);
      return;
    }
    output.add('"');
    for (NEEDS_ESCAPE.lastIndex = 0; NEEDS_ESCAPE.test(text); done = NEEDS_ESCAPE.lastIndex) {
      const at = NEEDS_ESCAPE.lastIndex - 1;
      output.add(text.slice(done, at) + (SPECIAL_ESCAPES.get(text[at]) ?? JSON.stringify(text[at]).slice(1, -1)));
    }
    output.add(text.slice(done));
    output.add('"');
  }

  private numberText(value: number): string {
    const { numberPrecision, encodesInvalidNumbers } = this.settings;
    if (Number.isFinite(value)) return formatNumber(value, numberPrecision);
    if (encodesInvalidNumbers === false) throw refuse(value, 'must not be NaN or Inf');
    if (encodesInvalidNumbers === 'null') return 'null';
    return Number.isNaN(value) ? 'nan' : formatNumber(value);
  }

  private table(table: Table, depth: number): void {
    if (depth > Math.min(this.settings.encodeMaxDepth, MAX_JSON_DEPTH)) {
      throw libraryError(`Cannot serialise, excessive nesting (${depth})`);
    }
    const length = this.lengthAsArray(table);
    if (length === undefined) this.object(table, depth);
    else this.array(table, length, depth);
  }

  /** Undefined for a table that is to be an object. */
  private lengthAsArray(table: Table): number | undefined {
    if (isTruthy(metamethod(table, ARRAY_MARK))) return table.length;
    let length = 0;
    let itemCount = 0;
    const isArray = table.walk((key) => {
      if (!Number.isInteger(key) || (key as number) < 1) return false;
      length = Math.max(length, key as number);
      return ++itemCount;
    });
    if (!isArray || length === 0) return undefined;
    const { sparseRatio, sparseSafe, convertsSparseArrays } = this.settings;
    if (sparseRatio === 0 || length <= itemCount * sparseRatio || length <= sparseSafe) return length;
    if (convertsSparseArrays) return undefined;
    throw refuse(table, 'excessively sparse array');
  }

  private array(table: Table, length: number, depth: number): void {
    this.output.add('[');
    for (let key = 1; key <= length; key++) {
      if (key > 1) this.output.add(',');
      this.value(table.get(key), depth);
    }
    this.output.add(']');
  }

  private object(table: Table, depth: number): void {
    const { output } = this;
    let isFirst = true;
    output.add('{');
    table.walk((key, value) => {
      if (typeof key !== 'string' && typeof key !== 'number') throw refuse(key, 'table key must be a number or string');
      if (!isFirst) output.add(',');
      isFirst = false;
      this.string(typeof key === 'string' ? key : this.numberText(key));
      output.add(':');
      this.value(value, depth);
    });
    output.add('}');
  }
}

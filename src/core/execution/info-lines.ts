import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { moveBytes, writeText } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { decimalLengthOf, writeDecimal } from '../../numbers/int64.ts';

/**
 * A list stands for as many fields of the same name, and must not change once it has been given. InfoLines stand for
 * their own text, which is rendered anew each time.
 */
type InfoValue = string | number | bigint | boolean | readonly string[] | InfoLines;
export type InfoFields = Record<string, InfoValue>;

/** In place of a line's number, for a field whose name is given again later. */
const OVERRIDDEN = -1;

const isList = (value: InfoValue): value is readonly string[] => Array.isArray(value);

function oneLine(text: string): string {
  return text.includes('\r') || text.includes('\n') ? text.replace(/[\r\n]/g, '_') : text;
}

function textOf(value: Exclude<InfoValue, readonly string[]>): string {
  if (value instanceof InfoLines) return value.renderAsValue().toString();
  if (typeof value === 'string') return oneLine(value);
  return String(typeof value === 'boolean' ? Number(value) : value);
}

/**
 * The text of one section of INFO. Monitoring asks often, and most fields stay as they were. So the text is kept, and
 * only the values that have changed are written over.
 */
export class InfoLines {
  private readonly text = new ByteBuffer();
  private isOutdated = false;
  // By field, as the sources gave them last time.
  private readonly names: string[] = [];
  private readonly values: InfoValue[] = [];
  private lineNumbers: number[] = [];
  // By line, where its value lies in the text.
  private starts: number[] = [];
  private lengths: number[] = [];

  /** Other marks serve for the pairs that make up one field's value. */
  constructor(
    private readonly afterName = ':',
    private readonly afterValue = '\r\n',
    readonly sources: (() => InfoFields)[] = [],
  ) {}

  /** Valid until the next call. */
  render(): Slice {
    let count = 0;
    for (const source of this.sources) {
      const fields = source();
      for (const name in fields) this.update(count++, name, fields[name]);
    }
    if (this.isOutdated || count < this.names.length) this.writeAll(count);
    return this.text.toSlice();
  }

  /** The same without the mark after the last value, for pairs that have no line breaks. */
  renderAsValue(): Slice {
    const text = this.render();
    return text.sub(0, text.length - this.afterValue.length);
  }

  private update(index: number, name: string, value: InfoValue): void {
    const { names, values } = this;
    const isKnown = index < names.length && names[index] === name;
    if (isKnown && values[index] === value && !(typeof value === 'object' && value instanceof InfoLines)) return;
    if (!isKnown || isList(value) || isList(values[index])) this.isOutdated = true;
    else if (!this.isOutdated && this.lineNumbers[index] !== OVERRIDDEN) this.writeOver(this.lineNumbers[index], value);
    names[index] = name;
    values[index] = value;
  }

  private writeOver(line: number, value: Exclude<InfoValue, readonly string[]>): void {
    const { text } = this;
    if (typeof value === 'number' && value >= 0 && Number.isSafeInteger(value)) {
      const at = this.resize(line, decimalLengthOf(value));
      writeDecimal(value, text.region.bytes, at);
    } else if (value instanceof InfoLines) {
      const pairs = value.renderAsValue();
      const at = this.resize(line, pairs.length);
      pairs.copyTo(text.region, at);
    } else {
      const words = textOf(value);
      const at = this.resize(line, words.length);
      writeText(words, text.region, at);
    }
  }

  /** Gives a line's value a new length, and returns where it starts. */
  private resize(line: number, length: number): number {
    const { text, starts, lengths } = this;
    const growth = length - lengths[line];
    if (growth !== 0) {
      const restAt = starts[line] + lengths[line];
      const restBytes = text.extend(growth) - restAt;
      moveBytes(text.region, restAt, restAt + growth, restBytes);
      for (let later = line + 1; later < starts.length; later++) starts[later] += growth;
      lengths[line] = length;
    }
    return starts[line];
  }

  private writeAll(fieldCount: number): void {
    const { text, names, values } = this;
    names.length = values.length = fieldCount;
    text.clear();
    this.isOutdated = false;
    this.lineNumbers = names.map(() => OVERRIDDEN);
    this.starts = [];
    this.lengths = [];
    // A name that is given again takes the later value, in the earlier place.
    for (const [name, index] of new Map(names.map((name, index) => [name, index]))) {
      for (const value of [values[index]].flat().map(textOf)) {
        text.appendText(oneLine(name) + this.afterName);
        this.lineNumbers[index] = this.starts.push(text.length) - 1;
        this.lengths.push(value.length);
        text.appendText(value + this.afterValue);
      }
    }
  }
}

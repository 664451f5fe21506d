import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { moveBytes, writeText } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';

/** A list stands for as many fields of the same name. It must not change once it has been given. */
type InfoValue = string | number | bigint | boolean | readonly string[];
export type InfoFields = Record<string, InfoValue>;

/** In place of a line's number, for a field whose name is given again later. */
const OVERRIDDEN = -1;

function oneLine(text: string): string {
  return text.includes('\r') || text.includes('\n') ? text.replace(/[\r\n]/g, '_') : text;
}

function textOf(value: Exclude<InfoValue, object>): string {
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

  private update(index: number, name: string, value: InfoValue): void {
    const { names, values } = this;
    const isKnown = index < names.length && names[index] === name;
    if (isKnown && values[index] === value) return;
    if (!isKnown || typeof value === 'object' || typeof values[index] === 'object') this.isOutdated = true;
    else if (!this.isOutdated) this.writeOver(this.lineNumbers[index], textOf(value));
    names[index] = name;
    values[index] = value;
  }

  private writeOver(line: number, value: string): void {
    if (line === OVERRIDDEN) return;
    const { text, starts, lengths } = this;
    const growth = value.length - lengths[line];
    if (growth !== 0) {
      const restAt = starts[line] + lengths[line];
      const restBytes = text.extend(growth) - restAt;
      moveBytes(text.region, restAt, restAt + growth, restBytes);
      for (let later = line + 1; later < starts.length; later++) starts[later] += growth;
      lengths[line] = value.length;
    }
    writeText(value, text.region, starts[line]);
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

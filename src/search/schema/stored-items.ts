/** The items that the stored form of an index is made of. A name ends in a NUL, and a list begins with its length. */
import { MAX_TEXT_BYTES, Slice } from '../../bytes/slice.ts';
import type { ModuleReader, ModuleWriter } from '../../core/rdb/module-values.ts';

export class ItemWriter {
  constructor(
    readonly items: ModuleWriter,
    readonly version: number,
  ) {}

  integers(...values: readonly number[]): void {
    for (const value of values) this.items.integer(Math.min(value, Number.MAX_SAFE_INTEGER));
  }

  readonly name = (name: string): void => this.items.string(Slice.of(`${name}\0`));

  optionalName(name: string | undefined): void {
    this.integers(Number(name !== undefined));
    if (name !== undefined) this.name(name);
  }

  list<T>(elements: readonly T[], save: (element: T) => void): void {
    this.integers(elements.length);
    for (const element of elements) save(element);
  }
}

export class ItemReader {
  constructor(
    readonly items: ModuleReader,
    readonly version: number,
  ) {}

  fail(): never {
    return this.items.reader.fail('the definition of a search index makes no sense');
  }

  integer(): number {
    return Number(this.items.integer());
  }

  /** Passes over integers that mean nothing here. */
  skip(count: number): void {
    for (let left = count; left > 0; left--) this.integer();
  }

  between(min: number, max = Number.POSITIVE_INFINITY): number {
    const value = this.integer();
    return value >= min && value <= max ? value : this.fail();
  }

  oneOf<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)];
  }

  readonly text = (): string => {
    const bytes = this.items.string();
    return bytes.length > MAX_TEXT_BYTES + 1 ? this.fail() : bytes.toString();
  };

  readonly name = (): string => this.text().slice(0, -1);

  optionalName(): string | undefined {
    return this.integer() === 0 ? undefined : this.name();
  }

  list<T>(load: () => T, maxLength?: number): T[] {
    const elements: T[] = [];
    for (let left = this.between(0, maxLength); left > 0; left--) elements.push(load());
    return elements;
  }
}

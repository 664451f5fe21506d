import type { Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import type { Protocol } from '../../protocol/resp.ts';
import type { ErrorCounts } from './error-counts.ts';

export type Aggregate = 'array' | 'map' | 'set';

/**
 * Where a command puts its answer, in RESP3's terms. A connection's Reply sends it to be encoded; a script's turns it
 * into Lua values. Bytes are copied at once, and all strings are latin1. An aggregate is its header, then its elements.
 */
export abstract class Reply {
  protocol: Protocol = 2;
  /** True once nobody will read this reply. A command whose reply has no bound must then stop. */
  isAbandoned = false;
  /** How many errors it has been given. */
  errorCount = 0;

  constructor(private readonly errorCounts: ErrorCounts) {}

  abstract ok(): void;
  abstract status(text: string): void;
  abstract integer(value: Int64): void;
  abstract bulk(bytes: Slice): void;
  /** A bulk string. */
  abstract text(text: string): void;
  abstract double(value: number): void;
  abstract null(): void;
  abstract nullArray(): void;
  abstract boolean(value: boolean): void;
  abstract bigNumber(digits: string): void;
  /** Text for people. `format` has three characters. */
  abstract verbatim(text: string, format?: string): void;
  abstract array(length: number): void;
  abstract map(pairCount: number): void;
  abstract set(length: number): void;
  abstract push(length: number): void;
  /** For RESP3 alone. */
  abstract attribute(pairCount: number): void;
  /** Starts an aggregate whose length is not known yet. Call the result with it after the last element. */
  abstract begin(aggregate: Aggregate): (length: number) => void;
  /** Whole elements that are RESP already, in `protocol`. Only a reply that goes to a connection takes those. */
  resp?(source: Region, start: number, length: number): void;
  protected abstract writeError(line: string): void;

  /** The message starts with the error's code, such as "ERR". */
  error(message: string): void {
    this.errorCounts.count(message);
    this.relayError(message);
  }

  /** An error that the statistics have seen already, as the reply to a script's command. */
  relayError(message: string): void {
    this.errorCount++;
    let end = message.length;
    while (message[end - 1] === '\r' || message[end - 1] === '\n') end--;
    this.writeError(message.slice(0, end).replace(/[\r\n]/g, ' '));
  }

  /** A double whose digits are already chosen, because there are more than a number holds. */
  doubleText(digits: string): void {
    if (this.protocol === 2) this.text(digits);
    else this.double(Number(digits));
  }

  /** A client's text as a status, unless it has a line break, which only a bulk string can hold. */
  label(text: string): void {
    if (/[\r\n]/.test(text)) this.text(text);
    else this.status(text);
  }

  bulkOrNull(bytes: Slice | undefined): void {
    if (bytes === undefined) this.null();
    else this.bulk(bytes);
  }

  /** Starts so many pairs, such as members with scores: nested arrays in RESP3, and one flat array in RESP2. */
  pairs(count: number): void {
    this.array(this.protocol === 2 ? count * 2 : count);
  }

  /** Starts one of them. */
  pair(): void {
    if (this.protocol === 3) this.array(2);
  }

  /** Writes plain data, for replies off the hot path: numbers are integers, and an object or a Map is a map. */
  value(value: ReplyValue): void {
    if (value === null) this.null();
    else if (typeof value === 'string') this.text(value);
    else if (typeof value === 'number' || typeof value === 'bigint') this.integer(value);
    else if (typeof value === 'function') value(this);
    else if (value instanceof Slice) this.bulk(value);
    else if (value instanceof Set) this.elements('set', [...value]);
    else if (Array.isArray(value)) this.elements('array', value);
    else if (value instanceof Map) this.entries(value);
    else this.fields(value as Record<string, ReplyValue>);
  }

  /** One map of the fields of all these objects. Spreading them into one object first would take longer than the rest. */
  fields(...objects: Record<string, ReplyValue>[]): void {
    let count = 0;
    for (const object of objects) for (const _ in object) count++;
    this.map(count);
    for (const object of objects) {
      for (const name in object) {
        this.text(name);
        this.value(object[name]);
      }
    }
  }

  private elements(aggregate: 'array' | 'set', elements: readonly ReplyValue[]): void {
    if (aggregate === 'array') this.array(elements.length);
    else this.set(elements.length);
    for (const element of elements) this.value(element);
  }

  private entries(map: ReadonlyMap<string, ReplyValue>): void {
    this.map(map.size);
    for (const [name, value] of map) {
      this.value(name);
      this.value(value);
    }
  }
}

/** A function stands for whatever it writes. */
export type ReplyValue =
  | null
  | string
  | Slice
  | Int64
  | ((reply: Reply) => void)
  | readonly ReplyValue[]
  | ReadonlySet<ReplyValue>
  | ReadonlyMap<string, ReplyValue>
  | { readonly [name: string]: ReplyValue };

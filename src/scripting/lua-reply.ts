import type { Slice } from '../bytes/slice.ts';
import type { Setting } from '../config/config.ts';
import type { ErrorCounts } from '../core/command/error-counts.ts';
import { type Aggregate, Reply } from '../core/command/reply.ts';
import { formatDouble } from '../numbers/double.ts';
import type { Int64 } from '../numbers/int64.ts';
import { errorTable } from './error-tables.ts';
import { MAX_STRING_LENGTH, outOfMemory } from './lua/errors.ts';
import { charge } from './lua/meter.ts';
import { MAX_SLOTS } from './lua/slots.ts';
import { Table } from './lua/table.ts';
import type { Value } from './lua/values.ts';

/** Says what to make of the items that follow it. */
class Header {
  /** A field wraps one item in a table, under that name. */
  constructor(
    readonly kind: Aggregate | 'attribute' | 'error' | 'field',
    public length: number,
    readonly name = '',
  ) {}
}

const field = (name: string): Header => new Header('field', 1, name);
const [OK, DOUBLE, BIG_NUMBER, VERBATIM] = ['ok', 'double', 'big_number', 'verbatim_string'].map(field);
const WRAPPERS = { map: field('map'), set: field('set') };
const ERROR = new Header('error', 1);

const ITEM_BYTES = 32;
const KEPT_ITEMS = 16;

/**
 * Turns a command's reply into a Lua value. Building tables can stop a script, which must never happen in the middle
 * of a command, so the reply is only noted down until `take`.
 */
export class LuaReply extends Reply {
  private items: (Value | Header)[] = [];
  private itemCount = 0;
  private takenCount = 0;
  private sizeBytes = 0;

  constructor(
    errorCounts: ErrorCounts,
    private readonly limitBytes: Setting<number>,
  ) {
    super(errorCounts);
  }

  get isError(): boolean {
    return this.itemCount > 0 && this.items[0] === ERROR;
  }

  take(): Value {
    try {
      if (this.isAbandoned) throw outOfMemory();
      charge(this.sizeBytes);
      return this.build();
    } finally {
      if (this.itemCount > KEPT_ITEMS || this.sizeBytes > KEPT_ITEMS * ITEM_BYTES) this.items = [];
      this.itemCount = this.takenCount = this.sizeBytes = 0;
      this.isAbandoned = false;
    }
  }

  ok(): void {
    this.status('OK');
  }

  status(text: string): void {
    this.add(OK);
    this.text(text);
  }

  integer(value: Int64): void {
    this.add(Number(value));
  }

  bulk(bytes: Slice): void {
    if (bytes.length > MAX_STRING_LENGTH) this.isAbandoned = true;
    if (!this.isAbandoned) this.text(bytes.toString());
  }

  text(text: string): void {
    this.sizeBytes += text.length;
    this.add(text);
  }

  double(value: number): void {
    if (this.protocol === 3) this.add(DOUBLE);
    this.add(this.protocol === 3 ? value : formatDouble(value));
  }

  null(): void {
    this.add(this.protocol === 3 ? undefined : false);
  }

  nullArray(): void {
    this.null();
  }

  boolean(value: boolean): void {
    this.add(this.protocol === 3 ? value : Number(value));
  }

  bigNumber(digits: string): void {
    if (this.protocol === 3) this.add(BIG_NUMBER);
    this.text(digits);
  }

  verbatim(text: string, format = 'txt'): void {
    const header = this.protocol === 3 ? [VERBATIM, new Header('map', 2), 'format', format, 'string'] : [];
    for (const item of header) this.add(item);
    this.text(text);
  }

  array(length: number): void {
    this.add(new Header('array', length));
  }

  map(pairCount: number): void {
    this.begin('map')(pairCount);
  }

  set(length: number): void {
    this.begin('set')(length);
  }

  push(length: number): void {
    this.array(length);
  }

  attribute(pairCount: number): void {
    this.add(new Header('attribute', pairCount));
  }

  begin(aggregate: Aggregate): (length: number) => void {
    const isFlat = this.protocol === 2 || aggregate === 'array';
    const header = new Header(isFlat ? 'array' : aggregate, 0);
    if (!isFlat) this.add(WRAPPERS[aggregate]);
    this.add(header);
    return (length) => {
      header.length = isFlat && aggregate === 'map' ? length * 2 : length;
    };
  }

  protected writeError(line: string): void {
    this.add(ERROR);
    this.text(line);
  }

  private add(item: Value | Header): void {
    this.sizeBytes += ITEM_BYTES;
    if (this.sizeBytes > this.limitBytes.value || this.itemCount === MAX_SLOTS) this.isAbandoned = true;
    else this.items[this.itemCount++] = item;
  }

  private build(): Value {
    if (this.takenCount === this.itemCount) return undefined;
    const item = this.items[this.takenCount++];
    return item instanceof Header ? this.buildUnder(item) : item;
  }

  private buildUnder({ kind, length, name }: Header): Value {
    if (kind === 'error') return errorTable(this.build() as string, true);
    const table = new Table(kind === 'array' ? length : 0, kind === 'field' ? 1 : 0);
    for (let index = 0; index < length; index++) {
      const item = this.build();
      if (kind === 'array') table.array[index] = item;
      else if (kind === 'field') table.set(name, item);
      else table.set(item, kind === 'set' || this.build());
    }
    return kind === 'attribute' ? this.build() : table;
  }
}

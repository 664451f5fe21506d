import { ByteBuffer } from '../bytes/byte-buffer.ts';
import { Region } from '../bytes/region.ts';
import { Slice } from '../bytes/slice.ts';
import { Args } from '../core/command/args.ts';
import type { Command } from '../core/command/command.ts';
import type { CommandTable } from '../core/command/command-table.ts';
import { formatDouble } from '../numbers/double.ts';
import { INT64_MAX_TEXT_LENGTH, writeDecimal } from '../numbers/int64.ts';
import type { Arguments } from './lua/arguments.ts';
import { charge } from './lua/meter.ts';
import type { Value } from './lua/values.ts';

const LONG_ARGUMENTS_BYTES = 64 * 1024;
const MAX_EXPECTED_KEY_BYTES = 1024;

/** Turns what a script passes to `redis.call` into a command and its arguments, which hold until the next. */
export class LuaRequest {
  readonly args = new Args();
  /** Undefined if there is none of that name. */
  command: Command | undefined = undefined;
  private keyText: Value = undefined;
  private readonly keyBytes = new Slice().set(Region.allocate(MAX_EXPECTED_KEY_BYTES), 0, 0);
  private readonly buffer = new ByteBuffer();
  /** The names that scripts have used, of those all in one letter case. A small map stays in the CPU's cache. */
  private readonly spellings = new Map<Value, Command>();

  constructor(private readonly commands: CommandTable) {}

  /**
   * Scripts mostly pass on their first key, whose bytes and hash are then at hand. The bytes are copied, because a slow
   * script reads other clients' requests into the memory that its own lay in, even half way through `take`.
   */
  expectKey(text: Value, bytes: Slice | undefined): void {
    const { keyBytes } = this;
    this.keyText = undefined;
    if (bytes === undefined || bytes.length > MAX_EXPECTED_KEY_BYTES) return;
    this.keyText = text;
    bytes.copyTo(keyBytes.region, 0);
    keyBytes.set(keyBytes.region, 0, bytes.length).hash = bytes.hash;
  }

  /** Returns why it cannot, if so. */
  take(values: Arguments): string | undefined {
    const { args, commands, keyText } = this;
    if (values.length === 0) return 'Please specify at least one argument for this redis lib call';
    const slices = args.resize(values.length);
    this.buffer.clear();
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (index === 1 && keyText !== undefined && value === keyText) this.putKey(slices[index]);
      else if (typeof value === 'string') this.putText(slices[index], value);
      else if (typeof value === 'number') this.putNumber(slices[index], value);
      else return 'Lua redis lib command arguments must be strings or integers';
    }
    this.command = commands.resolve(this.spellings.get(values[0]) ?? this.lookUp(values[0]), args);
    return undefined;
  }

  dropIfLong(): void {
    if (this.buffer.length <= LONG_ARGUMENTS_BYTES) return;
    this.args.clear();
    this.buffer.clear();
  }

  private lookUp(name: Value): Command | undefined {
    const known = this.args.word(0);
    const command = this.commands.byName.get(known);
    if (command !== undefined && (name === known || name === known.toUpperCase())) this.spellings.set(name, command);
    return command;
  }

  private putKey(slice: Slice): void {
    const { region, length, hash } = this.keyBytes;
    slice.set(region, 0, length).hash = hash;
  }

  private putText(slice: Slice, text: string): void {
    const { buffer } = this;
    const start = buffer.length;
    if (start + text.length > buffer.region.sizeBytes) charge(start + text.length);
    buffer.appendText(text);
    slice.set(buffer.region, start, text.length);
  }

  private putNumber(slice: Slice, value: number): void {
    if (!Number.isSafeInteger(value)) {
      this.putText(slice, Number.isNaN(value) ? '-nan' : formatDouble(value));
      return;
    }
    const { buffer } = this;
    const start = buffer.length;
    buffer.reserve(INT64_MAX_TEXT_LENGTH);
    buffer.length = writeDecimal(value, buffer.region.bytes, start);
    slice.set(buffer.region, start, buffer.length - start);
  }
}

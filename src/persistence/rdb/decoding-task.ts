/** What a thread of the decoding pool does: it goes through a stretch of a dump ahead of the loader. */
import { copyBytes, EMPTY_REGION, Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { REDTHREAD_VERSION } from '../../core/common/version.ts';
import { DecodedWriter } from '../../core/rdb/decoded-strings.ts';
import { Opcode, RdbType, TIME_BYTES } from '../../core/rdb/format.ts';
import { type Layout, type Layouts, lengths, raw, STRING } from '../../core/rdb/layout.ts';
import { countUsualRows, type RowRules } from '../../core/rdb/listpack-check.ts';
import { skipModuleItems } from '../../core/rdb/module-values.ts';
import { RdbReader } from '../../core/rdb/reader.ts';

/** A stretch ends with the record that takes it past this, or that leaves less room than a string may need. */
const STRETCH_BYTES = 2 * 1024 ** 2;
const MAX_STRING_BYTES = 256 * 1024;

/** Many short copies to shared memory are slower than one long one. */
let gathered = EMPTY_REGION;

/** A place between two records, with the checksum of all before it if the file is being summed. */
export interface Checkpoint {
  readonly offset: number;
  readonly checksum: string | undefined;
}

export interface DecodingTask {
  /** The files on disk may have been replaced since the server started. */
  readonly release: string;
  readonly fd: number;
  readonly from: Checkpoint;
  /** The loader will have decoded the strings before this offset itself. */
  readonly wantedOffset: number;
  readonly layouts: Layouts;
  readonly output: SharedArrayBuffer;
}

export interface DecodedStretch {
  readonly to: Checkpoint;
  readonly usedBytes: number;
}

/** What follows each first byte that is not that of a key. */
const OPCODE_LAYOUTS: Partial<Record<Opcode, Layout>> = {
  [Opcode.ExpiryMs]: [raw(TIME_BYTES)],
  [Opcode.ExpirySeconds]: [raw(4)],
  [Opcode.Idle]: [lengths(1)],
  [Opcode.Frequency]: [raw(1)],
  [Opcode.SelectDb]: [lengths(1)],
  [Opcode.ResizeDb]: [lengths(2)],
  [Opcode.SlotInfo]: [lengths(3)],
  [Opcode.Aux]: [STRING, STRING],
};
const MODULE_LAYOUT: Layout = [lengths(1), { kind: 'module items' }];

/** By a record's first byte. */
function recordLayouts(ofValues: Layouts): (Layout | undefined)[] {
  return Array.from({ length: 256 }, (_, first) => {
    const value = first === RdbType.Module ? MODULE_LAYOUT : ofValues[first as RdbType];
    return value ? [STRING, ...value] : OPCODE_LAYOUTS[first as Opcode];
  });
}

class Decoder {
  private readonly text = new Slice();

  constructor(
    private readonly reader: RdbReader,
    private readonly out: DecodedWriter,
    private readonly wantedOffset: number,
  ) {}

  followRecords(byFirstByte: readonly (Layout | undefined)[]): void {
    const { reader, out, wantedOffset } = this;
    while (reader.offset < wantedOffset + STRETCH_BYTES && out.roomBytes >= MAX_STRING_BYTES) {
      const layout = byFirstByte[reader.peekByte()];
      if (layout === undefined) return;
      reader.skip(1);
      this.follow(layout);
    }
  }

  private follow(layout: Layout): void {
    const { reader } = this;
    for (const part of layout) {
      if (part.kind === 'string') reader.skimString(0, this.text);
      else if (part.kind === 'listpack') this.decode(part.rules);
      else if (part.kind === 'brief string') this.decode(undefined);
      else if (part.kind === 'raw') reader.skip(part.sizeBytes);
      else if (part.kind === 'lengths') for (let left = part.count; left > 0; left--) reader.integer();
      else if (part.kind === 'each') for (let left = reader.count(); left > 0; left--) this.follow(part.layout);
      else skipModuleItems(reader);
    }
  }

  private decode(rules: RowRules | undefined): void {
    const { reader, out, text } = this;
    const { offset } = reader;
    const maxBytes = offset < this.wantedOffset ? -1 : Math.min(out.roomBytes, MAX_STRING_BYTES);
    if (!reader.skimString(maxBytes, text)) return;
    const storedBytes = reader.offset - offset;
    if (rules) out.add(offset, storedBytes, text, rules, countUsualRows(text, rules));
    else if (text.length > storedBytes) out.add(offset, storedBytes, text);
  }
}

/** Stops early at a record that has no layout, such as the last. Throws at damage, which the loader then finds too. */
export default function decodeStretch(task: DecodingTask): DecodedStretch {
  const { release, fd, from, wantedOffset, layouts, output } = task;
  if (release !== REDTHREAD_VERSION) throw new Error(`its code is that of release ${REDTHREAD_VERSION}`);
  const reader = RdbReader.ofFile(fd, from.offset, from.checksum !== undefined);
  if (from.checksum !== undefined) reader.takeChecksum(from.offset, Slice.of(from.checksum));
  if (gathered.sizeBytes !== output.byteLength) gathered = Region.allocate(output.byteLength);
  const out = new DecodedWriter(gathered);
  new Decoder(reader, out, wantedOffset).followRecords(recordLayouts(layouts));
  copyBytes(gathered, 0, new Region(output), 0, out.usedBytes);
  return { to: { offset: reader.offset, checksum: reader.checksum()?.toString() }, usedBytes: out.usedBytes };
}

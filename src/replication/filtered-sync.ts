/** The snapshot without keys that `redis-cli --functions-rdb` asks for. It is small, and so is made in memory. */
import { MAX_SPLIT_BYTES, splitWords } from '../bytes/quoting.ts';
import { Slice } from '../bytes/slice.ts';
import type { Client } from '../core/clients/client.ts';
import { CommandError, echoed } from '../core/command/errors.ts';
import { PORTABLE_VERSION } from '../core/rdb/format.ts';
import { RdbWriter } from '../core/rdb/writer.ts';

export type Filter = 'functions' | 'nothing';

/** Reads the value of REPLCONF RDB-FILTER-ONLY. */
export function readFilter(text: string): Filter {
  const words = text.length <= MAX_SPLIT_BYTES ? splitWords(text) : undefined;
  if (!words) throw new CommandError('ERR Missing rdb-filter-only values');
  const unknown = words.find((word) => word.toLowerCase() !== 'functions');
  if (unknown !== undefined) {
    throw new CommandError(`ERR Unsupported rdb-filter-only option: ${echoed(Slice.of(unknown))}`);
  }
  return words.length > 0 ? 'functions' : 'nothing';
}

export function sendLibraries(client: Client, sources: readonly string[]): void {
  const writer = new RdbWriter({ compresses: true, hasChecksum: true });
  writer.beginFile(PORTABLE_VERSION);
  for (const source of sources) writer.functionLibrary(Slice.of(source));
  const file = writer.endFile();
  client.output.raw(Slice.of(`$${file.length}\r\n`));
  client.output.raw(file);
}

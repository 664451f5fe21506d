import type { Slice } from '../../bytes/slice.ts';
import { CommandError } from '../../core/command/errors.ts';
import { MAX_FIELD_VALUES, MAX_INDEXED_BYTES, MAX_LOADED_BYTES } from '../limits.ts';

const TOO_MANY_VALUES = new CommandError(`A field cannot have more than ${MAX_FIELD_VALUES} values`);
const TOO_MUCH_TEXT = new CommandError(
  `An index cannot take more than ${MAX_INDEXED_BYTES} bytes of text from a document`,
);
const TOO_MUCH_LOADED = new CommandError(`A query cannot hold more than ${MAX_LOADED_BYTES} bytes of text at once`);

export function checkLoadedBytes(sizeBytes: number): void {
  if (sizeBytes > MAX_LOADED_BYTES) throw TOO_MUCH_LOADED;
}

/** A part of a document as a string. It may be much longer than what an index takes. */
export function loadedText(bytes: Slice): string {
  checkLoadedBytes(bytes.length);
  return bytes.toString();
}

export function checkValueCount(count: number): void {
  if (count > MAX_FIELD_VALUES) throw TOO_MANY_VALUES;
}

/** Gives the total of these and `earlierBytes`. */
export function checkTextBytes(texts: readonly Slice[] = [], earlierBytes = 0): number {
  let totalBytes = earlierBytes;
  for (const { length } of texts) totalBytes += length;
  if (totalBytes > MAX_INDEXED_BYTES) throw TOO_MUCH_TEXT;
  return totalBytes;
}

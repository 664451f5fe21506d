/**
 * A lexicon as the items of a module's value. Each string ends with a 0 that is not part of it.
 *
 *     phrase count │ (phrase │ score: a double │ [payload]) …
 */
import { MAX_TEXT_BYTES, Slice } from '../../bytes/slice.ts';
import { Digest } from '../../core/keyspace/digest.ts';
import type { ValueSteps } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import { ModuleReader, ModuleWriter } from '../../core/rdb/module-values.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import { afterCapture, type Capture } from '../../core/structures/capture.ts';
import { Lexicon, NO_PAYLOAD, type Phrase } from './lexicon.ts';
import { MODULE_ID, SuggestionsValue } from './suggestions-value.ts';

function terminated(bytes: Slice): Slice {
  const copy = Slice.allocate(bytes.length + 1);
  bytes.copyTo(copy.region, copy.start);
  return copy;
}

function readTerminated(items: ModuleReader): Slice {
  const bytes = items.string();
  return bytes.length > 0 ? bytes.sub(0, bytes.length - 1) : items.reader.fail('a suggestion lacks its last byte');
}

export function writePhrase(items: ModuleWriter, { text, score, payload }: Phrase, hasPayloads: boolean): void {
  items.string(terminated(text));
  items.double(score);
  if (hasPayloads) items.string(terminated(payload));
}

export function* readPhrases(items: ModuleReader, lexicon: Lexicon, hasPayloads: boolean): Generator<void> {
  const { reader } = items;
  const count = Number(items.integer());
  if (count < 0) reader.fail('a count of suggestions is negative');
  for (let left = count; left > 0; left--) {
    const bytes = readTerminated(items);
    const text = bytes.length <= MAX_TEXT_BYTES ? bytes.toString() : reader.fail('a suggestion is too long');
    const score = items.double();
    lexicon.set(text, score || 0, hasPayloads ? readTerminated(items) : NO_PAYLOAD);
    yield;
  }
}

export function saveSuggestions(
  { lexicon }: SuggestionsValue,
  out: RdbOutput,
  isInPieces: boolean,
): Capture | undefined {
  const items = new ModuleWriter(out, MODULE_ID);
  const write = (phrase: Phrase) => writePhrase(items, phrase, true);
  items.integer(lexicon.size);
  if (isInPieces) return afterCapture(lexicon.capture(write), () => items.end());
  lexicon.forEach(write);
  return void items.end();
}

export function* loadSuggestions(load: ValueLoad): ValueSteps {
  const { reader, moduleVersion } = load;
  if (moduleVersion > MODULE_ID.version) reader.lack(`it holds suggestions in encoding ${moduleVersion}`);
  const items = new ModuleReader(reader);
  yield* readPhrases(items, load.begin(SuggestionsValue).hold(new Lexicon(load.store)), moduleVersion > 0);
  items.end();
}

export function digestSuggestions({ lexicon }: SuggestionsValue, digest: Digest): void {
  lexicon.forEach(({ text, score, payload }) => {
    digest.add(new Digest().chain(text).chain(String(score)).chain(payload).bytes);
  });
}

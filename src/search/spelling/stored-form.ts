/**
 * The dictionaries as a module's data in a snapshot. They stand after the keys.
 *
 *     dictionary count │ (name and a 0 │ its words, as suggestions without payloads) …
 */
import type { Dataset } from '../../core/keyspace/dataset.ts';
import type { ModuleReader, ModuleWriter } from '../../core/rdb/module-values.ts';
import { readPhrases, writePhrase } from '../../types/suggestions/stored-form.ts';
import type { Search } from '../module.ts';
import { ItemReader, ItemWriter } from '../schema/stored-items.ts';
import { Dictionaries, dictionariesOf, Shelf } from './dictionaries.ts';

const VERSION = 1;
const WORDS_IN_A_COMMAND = 64;

export function saveDictionaries(search: Search, items: ModuleWriter): void {
  const out = new ItemWriter(items, VERSION);
  out.list([...dictionariesOf(search).byName], ([name, words]) => {
    out.name(name);
    out.integers(words.size);
    words.forEach((word) => void writePhrase(items, word, false));
  });
}

export function loadDictionaries(search: Search, items: ModuleReader, version: number, dataset: Dataset): void {
  if (version !== VERSION) items.reader.lack(`the file holds dictionaries in encoding ${version}`);
  search.shelf ??= new Shelf(search.core.keyspace);
  const input = new ItemReader(items, version);
  input.list(() => {
    Dictionaries.of(dataset).edit(input.name(), (words) => {
      for (const steps = readPhrases(items, words, false); !steps.next().done; );
    });
  });
}

export function rewriteDictionaries(search: Search): string[][] {
  const commands: string[][] = [];
  for (const [name, words] of dictionariesOf(search).byName) {
    for (let from = 0; from < words.size; from += WORDS_IN_A_COMMAND) {
      const command = ['FT.DICTADD', name];
      words.forEach(({ text }) => void command.push(text.toString()), from, from + WORDS_IN_A_COMMAND);
      commands.push(command);
    }
  }
  return commands;
}

/**
 * The definitions of the indexes in a snapshot, as Redis has them. They come before the keys, which are indexed as they
 * load. Version 24 is written, which every Redis 8 reads, unless it would lose an EPSILON.
 *
 *     index:  name │ flags │ fields │ rule │ [stop words] │ [synonyms] │ idle limit │ aliases
 *     rule:   key type │ prefixes │ filter │ language field │ score field │ payload field │ score │ language │ INDEXALL
 */

import { Slice } from '../../bytes/slice.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Dataset } from '../../core/keyspace/dataset.ts';
import type { ModuleReader, ModuleWriter } from '../../core/rdb/module-values.ts';
import { engineOf } from '../indexing/engine.ts';
import { MAX_FIELDS, MAX_TEXT_FIELDS } from '../limits.ts';
import type { Search } from '../module.ts';
import { languageNamed } from '../text/languages.ts';
import { DEFAULT_STOP_WORDS, StopWords } from '../text/stop-words.ts';
import { DEFAULT_EPSILON, Definition, type IndexOption } from './definition.ts';
import { countTextFields } from './field-parsing.ts';
import { FIRST_VERSION_WITH_EPSILON, loadField, saveField, selectsMany } from './stored-fields.ts';
import { ItemReader, ItemWriter } from './stored-items.ts';

const OLDEST_VERSION = 24;
const NEWEST_VERSION = 26;
/** What stands for the idle limit of an index that has none. */
const NO_IDLE_LIMIT = -1000;

const LANGUAGES =
  `english arabic basque catalan chinese danish dutch finnish french german greek hindi hungarian italian
  indonesian irish lithuanian nepali norwegian portuguese romanian russian spanish swedish tamil turkish armenian serbian
  yiddish`.split(/\s+/);

/** Each is set unless the option is given. */
const ABSENCE_BITS = new Map<IndexOption, number>([
  ['NOOFFSETS', 0x01],
  ['NOFIELDS', 0x02],
  ['NOFREQS', 0x10],
  ['NOHL', 0x40],
]);

enum Has {
  StopWords = 0x08,
  WideSchema = 0x80,
  Synonyms = 0x100,
  IdleLimit = 0x200,
  Phonetics = 0x400,
  FieldAlias = 0x4000,
  Vectors = 0x8000,
  SuffixTrie = 0x1_0000,
  UndefinedOrder = 0x2_0000,
  Shapes = 0x4_0000,
  FieldWithoutEmpty = 0x8_0000,
}

function flagsOf(definition: Definition): number {
  const { options } = definition;
  let bits = options.has('MAXTEXTFIELDS') ? Has.WideSchema : 0;
  for (const [option, bit] of ABSENCE_BITS) if (!options.has(option)) bits |= bit;
  if (definition.stopWords !== DEFAULT_STOP_WORDS) bits |= Has.StopWords;
  if (definition.synonyms.size > 0) bits |= Has.Synonyms;
  if (definition.idleLimitMs !== undefined) bits |= Has.IdleLimit;
  for (const field of definition.fields) {
    const { type, flags } = field;
    if (field.isPhonetic) bits |= Has.Phonetics;
    if (field.name !== field.identifier) bits |= Has.FieldAlias;
    if (type === 'VECTOR') bits |= Has.Vectors;
    if (type === 'GEOSHAPE') bits |= Has.Shapes;
    if (type === 'TEXT' && flags.has('WITHSUFFIXTRIE')) bits |= Has.SuffixTrie;
    if (type === 'TEXT' && selectsMany(field, definition)) bits |= Has.UndefinedOrder;
    if ((type === 'TEXT' || type === 'TAG') && !flags.has('INDEXEMPTY')) bits |= Has.FieldWithoutEmpty;
  }
  return bits;
}

function saveDefinition(out: ItemWriter, definition: Definition): void {
  const { filter, languageField, scoreField, payloadField } = definition;
  const flags = flagsOf(definition);
  out.name(definition.name);
  out.integers(flags);
  out.list(definition.fields, (field) => saveField(out, field, definition));
  out.name(definition.keyType);
  out.list(definition.prefixes, out.name);
  for (const name of [filter, languageField, scoreField, payloadField]) out.optionalName(name);
  out.items.double(definition.score);
  out.integers(LANGUAGES.indexOf(definition.language), Number(definition.indexesAll));
  if (flags & Has.StopWords) out.list(definition.stopWords.words, (word) => out.items.string(Slice.of(word)));
  if (flags & Has.Synonyms) {
    out.list([...definition.synonyms], ([term, groups]) => {
      out.name(term);
      out.list(groups, out.name);
    });
  }
  out.integers(definition.idleLimitMs ?? NO_IDLE_LIMIT);
  out.list([...definition.aliases], out.name);
}

function loadRule(input: ItemReader, definition: Definition): void {
  const keyType = input.name();
  definition.keyType = keyType === 'HASH' || keyType === 'JSON' ? keyType : input.fail();
  definition.prefixes = input.list(input.name);
  definition.filter = input.optionalName();
  definition.languageField = input.optionalName();
  definition.scoreField = input.optionalName();
  definition.payloadField = input.optionalName();
  definition.score = input.items.double();
  definition.language = languageNamed(input.oneOf(LANGUAGES)) ?? input.fail();
  definition.indexesAll = input.integer() !== 0;
}

function loadDefinition(input: ItemReader): Definition {
  const definition = new Definition(input.name());
  const { options, fields, synonyms, aliases } = definition;
  const flags = input.integer();
  for (const [option, bit] of ABSENCE_BITS) if (!(flags & bit)) options.add(option);
  if (flags & Has.WideSchema) options.add('MAXTEXTFIELDS');
  fields.push(...input.list(() => loadField(input), MAX_FIELDS));
  if (fields.length === 0 || countTextFields(fields) > MAX_TEXT_FIELDS) input.fail();
  loadRule(input, definition);
  if (definition.keyType === 'JSON' && !fields.every(({ selector }) => selector.isPath)) input.fail();
  if (flags & Has.StopWords) definition.stopWords = new StopWords(input.list(input.text));
  if (flags & Has.Synonyms) input.list(() => synonyms.set(input.name(), input.list(input.name)));
  const idleLimitMs = input.integer();
  if (flags & Has.IdleLimit) definition.idleLimitMs = idleLimitMs;
  input.list(() => aliases.add(input.name()));
  return definition;
}

export function storedVersionOf(search: Search): number {
  const fields = engineOf(search).indexes.flatMap(({ definition }) => definition.fields);
  return fields.every(({ vector }) => vector.epsilon === DEFAULT_EPSILON) ? OLDEST_VERSION : FIRST_VERSION_WITH_EPSILON;
}

export function saveIndexes(search: Search, items: ModuleWriter): void {
  const out = new ItemWriter(items, storedVersionOf(search));
  out.list(engineOf(search).indexes, ({ definition }) => saveDefinition(out, definition));
}

export function loadIndexes(search: Search, items: ModuleReader, version: number, dataset: Dataset): void {
  if (version < OLDEST_VERSION || version > NEWEST_VERSION) {
    items.reader.lack(`the file holds search indexes in encoding ${version}, which this server cannot load`);
  }
  const engine = engineOf(search);
  const input = new ItemReader(items, version);
  for (const definition of input.list(() => loadDefinition(input))) {
    try {
      if (!engine.has(definition.name, dataset)) engine.create(definition, dataset).rebuild();
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      items.reader.lack(`the search index '${definition.name}' is refused: ${error.message}`);
    }
  }
}

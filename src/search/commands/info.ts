/** FT.INFO. Its names and words are status replies, as Redis sends them. */
import type { Call } from '../../core/command/call.ts';
import type { Reply, ReplyValue } from '../../core/command/reply.ts';
import { cursorsOf } from '../aggregation/cursors.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Search } from '../module.ts';
import { type Definition, FIELD_FLAGS, type Field, INDEX_OPTIONS } from '../schema/definition.ts';
import { DEFAULT_STOP_WORDS } from '../text/stop-words.ts';
import { openIndex } from './access.ts';

/** A row without a value is left out. */
type Rows = Record<string, ReplyValue | undefined>;

const MEBIBYTE = 1024 ** 2;

const DIALECTS = [1, 2, 3, 4];
const COLLECTOR_FIGURES = [
  'bytes_collected',
  'total_ms_run',
  'total_cycles',
  'average_cycle_time_ms',
  'last_run_time_ms',
  'gc_numeric_trees_missed',
  'gc_blocks_denied',
];

const label = (text: string | undefined) => (text === undefined ? undefined : (reply: Reply) => reply.label(text));
const labels = (texts: readonly string[]) => texts.map(label) as ReplyValue[];
const double = (value: number) => (reply: Reply) => reply.double(value);

/** In RESP2, the flags follow the pairs as bare words. */
function table(rows: Rows, flags?: readonly string[]): ReplyValue {
  return (reply) => {
    const isFlat = reply.protocol === 2;
    const all = isFlat || flags === undefined ? rows : { ...rows, flags: labels(flags) };
    const pairs = Object.entries(all).filter(([, value]) => value !== undefined);
    const words = isFlat ? (flags ?? []) : [];
    if (isFlat) reply.array(2 * pairs.length + words.length);
    else reply.map(pairs.length);
    for (const [name, value] of pairs) {
      reply.status(name);
      reply.value(value as ReplyValue);
    }
    for (const word of words) reply.status(word);
  };
}

function settingsOf({ type, weight, separator, coordinates, vector }: Field): Rows {
  if (type === 'TEXT') return { WEIGHT: double(weight) };
  if (type === 'TAG') return { SEPARATOR: label(separator) };
  if (type === 'GEOSHAPE') return { coord_system: label(coordinates) };
  if (type !== 'VECTOR') return {};
  return {
    algorithm: label(vector.algorithm),
    data_type: label(vector.componentType),
    dim: vector.dimensions,
    distance_metric: label(vector.metric),
    ...(vector.algorithm === 'HNSW' ? { M: vector.linkCount, ef_construction: vector.buildWidth } : {}),
  };
}

function describeField(field: Field): ReplyValue {
  const rows = { identifier: label(field.identifier), attribute: label(field.name), type: label(field.type) };
  return table(
    { ...rows, ...settingsOf(field) },
    FIELD_FLAGS.filter((flag) => field.flags.has(flag)),
  );
}

function describeRule(definition: Definition): ReplyValue {
  return table({
    key_type: label(definition.keyType),
    prefixes: labels(definition.prefixes),
    filter: label(definition.filter),
    default_language: label(definition.language === 'english' ? undefined : definition.language),
    language_field: label(definition.languageField),
    default_score: double(definition.score),
    score_field: label(definition.scoreField),
    payload_field: label(definition.payloadField),
    indexes_all: label(String(definition.indexesAll)),
  });
}

/** The order of these and of the five rows after them is one that node-redis 4 counts on. */
function sizesOf({ contents, size }: SearchIndex): Rows {
  const { spaces, text, tags, numbers, documents } = contents;
  const megabytes = (sizeBytes: number) => double(sizeBytes / MEBIBYTE);
  const mean = (total: number, count: number) => double(count === 0 ? 0 : total / count);
  const sum = (counts: readonly number[]) => counts.reduce((total, count) => total + count, 0);
  const allTerms = [text, ...tags.values()].map(({ terms }) => terms);
  const invertedBytes = spaces.text.totalBytes + spaces.tags.totalBytes + spaces.numbers.totalBytes;
  const recordCount =
    sum(allTerms.map((terms) => terms.postingCount)) + sum([...numbers.values()].map(({ tree }) => tree.size));
  return {
    num_docs: size,
    max_doc_id: documents.writeCount,
    num_terms: text.terms.size,
    num_records: recordCount,
    inverted_sz_mb: megabytes(invertedBytes),
    vector_index_sz_mb: megabytes(spaces.vectors.totalBytes),
    total_inverted_index_blocks: sum(allTerms.map((terms) => terms.blockCount)),
    offset_vectors_sz_mb: megabytes(text.positionBytes),
    doc_table_size_mb: megabytes(spaces.documents.totalBytes - documents.tableBytes),
    sortable_values_size_mb: megabytes(spaces.sorting.totalBytes),
    key_table_size_mb: megabytes(documents.tableBytes),
    records_per_doc_avg: mean(recordCount, size),
    bytes_per_record_avg: mean(invertedBytes, recordCount),
    offsets_per_term_avg: mean(text.positionCount, recordCount),
    offset_bits_per_record_avg: mean(8 * text.positionBytes, text.positionCount),
  };
}

export function describeIndex(call: Call, search: Search): void {
  const index = openIndex(call, search);
  index.catchUp();
  const { definition, contents, failures, builtShare } = index;
  const { stopWords, options } = definition;
  call.reply.value(
    table({
      index_name: label(definition.name),
      index_options: labels(INDEX_OPTIONS.filter((option) => options.has(option))),
      index_definition: describeRule(definition),
      attributes: definition.fields.map(describeField),
      ...sizesOf(index),
      hash_indexing_failures: failures.count,
      indexing: Number(builtShare < 1),
      percent_indexed: double(builtShare),
      // A change frees its memory at once, so there is no collector.
      gc_stats: table(Object.fromEntries(COLLECTOR_FIGURES.map((name) => [name, double(0)]))),
      cursor_stats: table({
        global_idle: cursorsOf(search).count(),
        global_total: cursorsOf(search).count(),
        index_capacity: search.core.config.get('search-index-cursor-limit'),
        index_total: cursorsOf(search).count(index),
      }),
      total_index_memory_sz_mb: double(contents.sizeBytes / MEBIBYTE),
      geoshapes_sz_mb: double(contents.spaces.shapes.totalBytes / MEBIBYTE),
      // These are of suffix tries, which are not built.
      tag_overhead_sz_mb: double(0),
      text_overhead_sz_mb: double(0),
      total_indexing_time: double(Number(index.indexingMs.toFixed(3))),
      number_of_uses: index.useCount,
      // An index that is being freed has lost its name already.
      cleaning: 0,
      dialect_stats: table(Object.fromEntries(DIALECTS.map((n) => [`dialect_${n}`, Number(index.dialects.has(n))]))),
      stopwords_list: stopWords === DEFAULT_STOP_WORDS ? undefined : stopWords.words,
      'Index Errors': table({
        'indexing failures': failures.count,
        'last indexing error': label(failures.lastError),
        'last indexing error key': failures.lastKey,
      }),
    }),
  );
}

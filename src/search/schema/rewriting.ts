/** The commands that make the indexes anew, for an AOF that has no RDB base. */
import { formatDouble } from '../../numbers/double.ts';
import type { Search } from '../module.ts';
import { DEFAULT_STOP_WORDS } from '../text/stop-words.ts';
import type { Definition, Field, VectorSettings } from './definition.ts';

type Word = string | number;

const counted = (words: readonly Word[]): Word[] => [words.length, ...words];
const named = (name: string, value: Word | undefined): Word[] => (value === undefined ? [] : [name, value]);

function vectorWords(settings: VectorSettings): Word[] {
  const { algorithm, componentType, dimensions, metric, linkCount, buildWidth, searchWidth, epsilon } = settings;
  const common = ['TYPE', componentType, 'DIM', dimensions, 'DISTANCE_METRIC', metric];
  const ofGraph = ['M', linkCount, 'EF_CONSTRUCTION', buildWidth, 'EF_RUNTIME', searchWidth, 'EPSILON', epsilon];
  return [algorithm, ...counted(algorithm === 'HNSW' ? [...common, ...ofGraph] : common)];
}

function fieldWords(field: Field): Word[] {
  const { identifier, name, type } = field;
  return [
    ...[identifier, 'AS', name, type],
    ...(type === 'TEXT' ? ['WEIGHT', field.weight] : []),
    ...(field.isPhonetic ? ['PHONETIC', 'dm:en'] : []),
    ...named('SEPARATOR', field.separator || undefined),
    ...(type === 'VECTOR' ? vectorWords(field.vector) : []),
    ...(type === 'GEOSHAPE' ? [field.coordinates] : []),
    ...field.flags,
  ];
}

function commandsFor(definition: Definition): Word[][] {
  const { name, stopWords, idleLimitMs, fields } = definition;
  const create = [
    ...['FT.CREATE', name, 'ON', definition.keyType, 'PREFIX', ...counted(definition.prefixes)],
    ...['LANGUAGE', definition.language, 'SCORE', definition.score, ...definition.options],
    ...named('FILTER', definition.filter),
    ...named('LANGUAGE_FIELD', definition.languageField),
    ...named('SCORE_FIELD', definition.scoreField),
    ...named('PAYLOAD_FIELD', definition.payloadField),
    ...named('TEMPORARY', idleLimitMs === undefined ? undefined : Math.ceil(idleLimitMs / 1000)),
    ...(definition.indexesAll ? ['INDEXALL', 'ENABLE'] : []),
    ...(stopWords === DEFAULT_STOP_WORDS ? [] : ['STOPWORDS', ...counted(stopWords.words)]),
    ...['SCHEMA', ...fieldWords(fields[0])],
  ];
  return [
    create,
    // In one command, a field named like an option, such as `weight`, could pass for one of the field before it.
    ...fields.slice(1).map((field) => ['FT.ALTER', name, 'SCHEMA', 'ADD', ...fieldWords(field)]),
    ...[...definition.aliases].map((alias) => ['FT.ALIASADD', alias, name]),
    ...[...definition.synonyms].flatMap(([term, groups]) =>
      groups.map((group) => ['FT.SYNUPDATE', name, group, 'SKIPINITIALSCAN', term]),
    ),
  ];
}

export function rewriteIndexes({ engine }: Search): string[][] {
  return (engine?.indexes ?? [])
    .flatMap(({ definition }) => commandsFor(definition))
    .map((words) => words.map((word) => (typeof word === 'number' ? formatDouble(word) : word)));
}

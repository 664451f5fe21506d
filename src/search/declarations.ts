import { type Family, Flag } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import { type SearchDeclaration, searchFamily } from './declaring.ts';
import type { Search } from './module.ts';
import {
  aliasAdd,
  aliasDelete,
  aliasUpdate,
  alterIndex,
  createIndex,
  describeIndex,
  dropIndex,
  dropIndexWithDocuments,
  explainQuery,
  explainQueryInLines,
  getDocument,
  getDocuments,
  listTags,
  searchIndex,
} from './search.lazy.ts';

const FIELDS = 'identifier [AS name] type [option [option ...]] [identifier ...]';
const EXPLAIN = 'index query [PARAMS count name value [name value ...]] [DIALECT dialect]';
const GROWS = Flag.Write | Flag.DenyOom;

/** A command that redthread leaves out, which says so instead of passing for a misspelling. */
function refused(name: string, flags: Flag, advice: string): SearchDeclaration {
  return {
    name,
    leastCount: 1,
    flags,
    categories: ['search'],
    isLocal: true,
    isRefused: true,
    since: '1.0.0',
    syntax: '[arg [arg ...]]',
    summary: `Not supported. ${advice}`,
    run() {
      throw new CommandError(`ERR ${name.toUpperCase()} is not supported. ${advice}`);
    },
  };
}

export function indexCommands(search: Search): Family {
  return searchFamily(search, [
    {
      name: 'ft.create',
      internalNames: ['ft._createifnx', '_ft.create', '_ft._createifnx'],
      leastCount: 5,
      flags: GROWS,
      categories: ['search'],
      since: '1.0.0',
      syntax: `index [ON <HASH | JSON>] [PREFIX count prefix [prefix ...]] [FILTER filter] [LANGUAGE language] [LANGUAGE_FIELD field] [SCORE score] [SCORE_FIELD field] [PAYLOAD_FIELD field] [MAXTEXTFIELDS] [TEMPORARY seconds] [NOOFFSETS] [NOHL] [NOFIELDS] [NOFREQS] [STOPWORDS count [word [word ...]]] [SKIPINITIALSCAN] SCHEMA ${FIELDS}`,
      summary: 'Creates an index over hashes or JSON documents.',
      run: createIndex,
    },
    {
      name: 'ft.alter',
      internalNames: ['ft._alterifnx', '_ft.alter', '_ft._alterifnx'],
      leastCount: 5,
      flags: GROWS,
      categories: ['search'],
      since: '1.0.0',
      syntax: `index [SKIPINITIALSCAN] SCHEMA ADD ${FIELDS}`,
      summary: 'Adds fields to an index.',
      run: alterIndex,
    },
    {
      name: 'ft.dropindex',
      internalNames: ['ft._dropindexifx', '_ft.dropindex', '_ft._dropindexifx'],
      leastCount: 2,
      flags: Flag.Write,
      categories: ['write', 'slow', 'dangerous', 'search'],
      since: '2.0.0',
      syntax: 'index [DD]',
      summary: 'Deletes an index, and with `DD` its documents.',
      run: dropIndex,
    },
    {
      name: 'ft.drop',
      internalNames: ['ft._dropifx', '_ft.drop', '_ft._dropifx'],
      leastCount: 2,
      flags: Flag.Write,
      categories: ['write', 'slow', 'dangerous', 'search'],
      since: '1.0.0',
      syntax: 'index [KEEPDOCS]',
      summary: 'Deletes an index and, without `KEEPDOCS`, its documents.',
      run: dropIndexWithDocuments,
    },
    {
      name: 'ft.aliasadd',
      internalNames: ['ft._aliasaddifnx', '_ft.aliasadd', '_ft._aliasaddifnx'],
      leastCount: 3,
      flags: GROWS,
      categories: ['search'],
      since: '1.0.0',
      syntax: 'alias index',
      summary: 'Gives an index another name.',
      run: aliasAdd,
    },
    {
      name: 'ft.aliasupdate',
      internalNames: ['_ft.aliasupdate'],
      leastCount: 3,
      flags: GROWS,
      categories: ['search'],
      since: '1.0.0',
      syntax: 'alias index',
      summary: 'Points an alias at an index, whether or not it exists.',
      run: aliasUpdate,
    },
    {
      name: 'ft.aliasdel',
      internalNames: ['ft._aliasdelifx', '_ft.aliasdel', '_ft._aliasdelifx'],
      leastCount: 2,
      flags: Flag.Write,
      categories: ['search'],
      since: '1.0.0',
      syntax: 'alias',
      summary: 'Deletes an alias.',
      run: aliasDelete,
    },
    {
      name: 'ft._list',
      leastCount: 1,
      flags: Flag.Readonly,
      categories: ['admin', 'slow', 'search'],
      isLocal: true,
      since: '2.0.0',
      syntax: '',
      summary: 'Lists the indexes.',
      run({ reply }) {
        const indexes = search.engine?.indexes ?? [];
        reply.set(indexes.length);
        for (const { definition } of indexes) reply.label(definition.name);
      },
    },
    {
      name: 'ft.info',
      leastCount: 2,
      flags: Flag.Readonly,
      categories: ['search'],
      since: '1.0.0',
      syntax: 'index',
      summary: "Gives an index's definition, its size, and how far it is built.",
      run: describeIndex,
    },
    {
      name: 'ft.search',
      leastCount: 3,
      flags: Flag.Readonly,
      categories: ['read', 'search'],
      since: '1.0.0',
      syntax:
        'index query [NOCONTENT] [VERBATIM] [NOSTOPWORDS] [WITHSCORES] [WITHPAYLOADS] [WITHSORTKEYS] [FILTER field min max] [GEOFILTER field longitude latitude radius unit] [INKEYS count key [key ...]] [INFIELDS count field [field ...]] [RETURN count identifier [AS name] [identifier ...]] [SUMMARIZE [FIELDS count field [field ...]] [FRAGS count] [LEN words] [SEPARATOR separator]] [HIGHLIGHT [FIELDS count field [field ...]] [TAGS open close]] [SLOP slop] [TIMEOUT milliseconds] [INORDER] [LANGUAGE language] [SCORER scorer] [EXPLAINSCORE] [PAYLOAD payload] [SORTBY field [ASC | DESC]] [LIMIT offset count] [PARAMS count name value [name value ...]] [DIALECT dialect]',
      summary: 'Finds the documents that match a query.',
      run: searchIndex,
    },
    {
      name: 'ft.explain',
      leastCount: 3,
      flags: Flag.Readonly,
      categories: ['search'],
      since: '1.0.0',
      syntax: EXPLAIN,
      summary: 'Shows how a query is understood.',
      run: explainQuery,
    },
    {
      name: 'ft.explaincli',
      leastCount: 3,
      flags: Flag.Readonly,
      categories: ['search'],
      since: '1.0.0',
      syntax: EXPLAIN,
      summary: 'Shows how a query is understood, as a list of lines.',
      run: explainQueryInLines,
    },
    {
      name: 'ft.tagvals',
      leastCount: 3,
      flags: Flag.Readonly,
      categories: ['read', 'slow', 'dangerous', 'search'],
      since: '1.0.0',
      syntax: 'index field',
      summary: 'Lists the tags that a field has in any document.',
      run: listTags,
    },
    {
      name: 'ft.get',
      leastCount: 3,
      flags: Flag.Readonly,
      categories: ['read', 'search'],
      since: '1.0.0',
      syntax: 'index key',
      summary: 'Gives the fields of a document, if the index has it.',
      run: getDocument,
    },
    {
      name: 'ft.mget',
      leastCount: 3,
      flags: Flag.Readonly,
      categories: ['read', 'search'],
      since: '1.0.0',
      syntax: 'index key [key ...]',
      summary: 'Gives the fields of each of these documents that the index has.',
      run: getDocuments,
    },
    refused('ft.hybrid', Flag.Readonly, 'Use FT.SEARCH with a filter before KNN.'),
    refused('ft.add', GROWS, 'Write documents with HSET or JSON.SET.'),
    refused('ft.safeadd', GROWS, 'Write documents with HSET or JSON.SET.'),
    refused('ft.del', Flag.Write, 'Delete documents with DEL.'),
    refused('ft.synadd', GROWS, 'Use FT.SYNUPDATE.'),
  ]);
}

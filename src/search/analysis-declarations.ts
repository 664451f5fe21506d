/** The commands that aggregate and profile, those about words, and FT.CONFIG. */
import { type Family, Flag } from '../core/command/command.ts';
import { searchFamily } from './declaring.ts';
import type { Search } from './module.ts';
import {
  addWords,
  aggregate,
  checkSpelling,
  configure,
  deleteWords,
  listSynonyms,
  listWords,
  profileQuery,
  updateSynonyms,
  useCursor,
} from './search.lazy.ts';

const QUERYING = { flags: Flag.Readonly, categories: ['read', 'search'] };
const READING = { flags: Flag.Readonly, categories: ['search'] };
const GROWING = { flags: Flag.Write | Flag.DenyOom, categories: ['search'] };

export function analysisCommands(search: Search): Family {
  return searchFamily(search, [
    {
      name: 'ft.aggregate',
      leastCount: 3,
      ...QUERYING,
      since: '1.1.0',
      syntax:
        'index query [VERBATIM] [ADDSCORES] [LOAD count field [field ...]] [GROUPBY count property [property ...] [REDUCE function count arg [arg ...] [AS name]]] [SORTBY count property [property ...] [MAX count]] [APPLY expression AS name] [FILTER expression] [LIMIT offset count] [WITHCURSOR [COUNT count] [MAXIDLE milliseconds]] [TIMEOUT milliseconds] [PARAMS count name value [name value ...]] [SCORER scorer] [DIALECT dialect]',
      summary: 'Groups, transforms, filters and sorts the documents that match a query.',
      run: aggregate,
    },
    {
      name: 'ft.cursor',
      leastCount: 4,
      ...QUERYING,
      since: '1.1.0',
      syntax: '<READ | DEL | GC> index cursor [COUNT count]',
      summary: 'Reads more of an aggregation, or ends it.',
      run: useCursor,
    },
    {
      name: 'ft.profile',
      leastCount: 5,
      ...QUERYING,
      since: '2.2.0',
      syntax: 'index <SEARCH | AGGREGATE> [LIMITED] QUERY query [arg [arg ...]]',
      summary: 'Runs a query, and tells how it was run.',
      run: profileQuery,
    },
    {
      name: 'ft.spellcheck',
      leastCount: 3,
      ...READING,
      since: '1.4.0',
      syntax: 'index query [DISTANCE distance] [TERMS <INCLUDE | EXCLUDE> dictionary] [DIALECT dialect]',
      summary: 'Offers corrections for the words of a query that no document has.',
      run: checkSpelling,
    },
    {
      name: 'ft.dictadd',
      internalNames: ['_ft.dictadd'],
      leastCount: 3,
      ...GROWING,
      since: '1.4.0',
      syntax: 'dictionary word [word ...]',
      summary: 'Adds words to a dictionary for spell checks, and counts those that are new.',
      run: addWords,
    },
    {
      name: 'ft.dictdel',
      internalNames: ['_ft.dictdel'],
      leastCount: 3,
      ...GROWING,
      flags: Flag.Write,
      since: '1.4.0',
      syntax: 'dictionary word [word ...]',
      summary: 'Removes words from a dictionary, and counts those that it had.',
      run: deleteWords,
    },
    {
      name: 'ft.dictdump',
      leastCount: 2,
      ...READING,
      since: '1.4.0',
      syntax: 'dictionary',
      summary: 'Lists the words of a dictionary.',
      run: listWords,
    },
    {
      name: 'ft.synupdate',
      internalNames: ['_ft.synupdate'],
      leastCount: 4,
      ...GROWING,
      since: '1.2.0',
      syntax: 'index group [SKIPINITIALSCAN] word [word ...]',
      summary: 'Adds words to a group of synonyms.',
      run: updateSynonyms,
    },
    {
      name: 'ft.syndump',
      leastCount: 2,
      ...READING,
      since: '1.2.0',
      syntax: 'index',
      summary: 'Lists the synonyms of an index, each with its groups.',
      run: listSynonyms,
    },
    {
      name: 'ft.config',
      leastCount: 3,
      flags: Flag.Readonly,
      categories: ['admin', 'search'],
      isLocal: true,
      since: '1.0.0',
      syntax: '<GET | SET | HELP> option [value]',
      summary: 'Reads or changes a `search-*` directive by its older name, such as `TIMEOUT`.',
      run: configure,
    },
  ]);
}

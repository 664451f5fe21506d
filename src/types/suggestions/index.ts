import { Flag, family } from '../../core/command/command.ts';
import { firstKey } from '../../core/command/key-specs.ts';
import { EventClass } from '../../core/keyspace/event-class.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import { RdbType } from '../../core/rdb/format.ts';
import type { TypeModule } from '../type-module.ts';
import {
  addSuggestion,
  countSuggestions,
  deleteSuggestion,
  digestSuggestions,
  getSuggestions,
  loadSuggestions,
  saveSuggestions,
  unparkLexicon,
} from './suggestions.lazy.ts';
import { MODULE_ID, SuggestionsValue } from './suggestions-value.ts';

const COMMON = { arity: -1, keys: firstKey('RW', 'access', 'update'), since: '8.0.0' };

const commands = family({ group: 'suggestion', title: 'Suggestions', module: 'search', categories: ['search'] }, [
  {
    name: 'ft.sugadd',
    shownName: 'FT.SUGADD',
    ...COMMON,
    flags: Flag.Write | Flag.DenyOom,
    syntax: 'key string score [INCR] [PAYLOAD payload]',
    summary: 'Adds a suggestion or changes its score, and counts the suggestions.',
    run: addSuggestion,
  },
  {
    name: 'ft.sugget',
    shownName: 'FT.SUGGET',
    ...COMMON,
    flags: Flag.Readonly,
    syntax: 'key prefix [FUZZY] [WITHSCORES] [WITHPAYLOADS] [MAX count]',
    summary: 'Gives the best suggestions that complete a prefix.',
    run: getSuggestions,
  },
  {
    name: 'ft.sugdel',
    shownName: 'FT.SUGDEL',
    ...COMMON,
    flags: Flag.Write,
    syntax: 'key string',
    summary: 'Removes a suggestion.',
    run: deleteSuggestion,
  },
  {
    name: 'ft.suglen',
    shownName: 'FT.SUGLEN',
    ...COMMON,
    flags: Flag.Readonly,
    syntax: 'key',
    summary: 'Counts the suggestions.',
    run: countSuggestions,
  },
]);

/** Phrases with scores, for completing what a user types. */
export const suggestionsType: TypeModule<SuggestionsValue> = {
  name: MODULE_ID.name,
  kind: SuggestionsValue,
  eventClass: EventClass.Module,
  digestNumber: 5,
  refusesCopy: true,
  stored: {
    reads: MODULE_ID.name,
    typeOf: () => RdbType.Module,
    isSavedInPieces: hasLargeHandle,
    save: (record, _type, out, pieces) => saveSuggestions(new SuggestionsValue(record), out, pieces !== undefined),
    load: loadSuggestions,
  },
  encodingName: () => 'raw',
  digest: digestSuggestions,
  unpark: unparkLexicon,
  survivesRefusal: () => true,
  attach: (core) => core.commands.add(commands),
};

import type { Call } from '../../core/command/call.ts';
import { CommandError, wrongArgumentCount } from '../../core/command/errors.ts';
import { Arguments } from '../arguments.ts';
import { engineOf } from '../indexing/engine.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import { NARROW_TEXT_FIELDS } from '../limits.ts';
import type { Search } from '../module.ts';
import { countTextFields, readFields } from '../schema/field-parsing.ts';
import { readDefinition } from '../schema/parsing.ts';
import { checkAccess, isConditional, openIndex, recordAs } from './access.ts';

/** redis-om looks for these very words, which are those of Redis before 8. */
const UNKNOWN_INDEX = new CommandError('Unknown Index name');
const TOO_NARROW = new CommandError(
  'Cannot add more fields. Declare index with wide fields to allow adding unlimited fields',
);

export function createIndex(call: Call, search: Search): void {
  const { args, db, reply } = call;
  if (db.index !== 0) throw new CommandError('Cannot create index on db != 0');
  const engine = engineOf(search);
  if (!(isConditional(call) && engine.has(args.text(1)))) {
    const { definition, scans } = readDefinition(new Arguments(args, 1));
    // A temporary index takes its documents with it.
    if (definition.idleLimitMs !== undefined) checkAccess(call, search, { definition }, true);
    const index = engine.create(definition);
    if (scans) index.rebuild();
    recordAs('_FT._CREATEIFNX', call, search);
  }
  reply.ok();
}

function addFields(input: Arguments, index: SearchIndex): void {
  const { definition } = index;
  const fields = readFields(input, definition);
  const textCount = countTextFields([...definition.fields, ...fields]);
  if (textCount > NARROW_TEXT_FIELDS && !definition.options.has('MAXTEXTFIELDS')) throw TOO_NARROW;
  index.addFields(fields);
}

export function alterIndex(call: Call, search: Search): void {
  const { args, reply } = call;
  const index = openIndex(call, search);
  const input = new Arguments(args, 2);
  const scans = !input.accept('skipinitialscan');
  if (!input.accept('schema')) throw new CommandError('ALTER must be followed by SCHEMA');
  if (!input.accept('add')) throw new CommandError('Unknown action passed to ALTER SCHEMA');
  if (input.isDone) throw new CommandError('No fields provided');
  const nameAt = args.is(input.at + 1, 'as') && input.leftCount > 2 ? input.at + 2 : input.at;
  if (!(isConditional(call) && index.fieldNamed(args.text(nameAt)))) {
    addFields(input, index);
    if (scans) index.rebuild();
    recordAs('_FT._ALTERIFNX', call, search);
  }
  reply.ok();
}

function drop(call: Call, search: Search, deletesByDefault: boolean): void {
  const { args, reply, command } = call;
  if (args.count > 3) throw wrongArgumentCount(command.shownName);
  const index = search.engine?.find(args.text(1));
  if (index === undefined && !isConditional(call)) throw UNKNOWN_INDEX;
  // Clients send an empty argument in the place of one that they leave out.
  const option = args.count === 3 ? args.word(2) : '';
  const keeps = option === '_forcekeepdocs' || (deletesByDefault ? option === 'keepdocs' : option === '');
  if (!keeps && option !== (deletesByDefault ? '' : 'dd')) throw new CommandError('Unknown argument');
  if (index) {
    checkAccess(call, search, index, !keeps);
    call.propagateNothing();
    engineOf(search).drop(index, !keeps);
  }
  reply.ok();
}

export function dropIndex(call: Call, search: Search): void {
  drop(call, search, false);
}

export function dropIndexWithDocuments(call: Call, search: Search): void {
  drop(call, search, true);
}

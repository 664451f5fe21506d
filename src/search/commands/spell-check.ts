import type { Call } from '../../core/command/call.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Reply } from '../../core/command/reply.ts';
import { formatDoubleInFull } from '../../numbers/double.ts';
import { Arguments } from '../arguments.ts';
import type { Search } from '../module.ts';
import { QueryOptions } from '../query/options.ts';
import { Query } from '../query/query.ts';
import { type Correction, Speller } from '../spelling/corrections.ts';
import { dictionariesOf } from '../spelling/dictionaries.ts';
import { openIndex } from './access.ts';

const MAX_DISTANCE = 4;
const BAD_DISTANCE = new CommandError(
  `bad distance given, distance must be a natural number between 1 to ${MAX_DISTANCE}`,
);
const BAD_TERMS = new CommandError('bad format, exclude/include operation was not given');
const NO_DICTIONARY = new CommandError('TERM arg is given but no TERM params comes after');

type Misspelling = readonly [term: string, corrections: readonly Correction[]];

function readTerms(input: Arguments, search: Search, speller: Speller): void {
  if (input.leftCount < 2) throw NO_DICTIONARY;
  const use = input.choice(BAD_TERMS, ['INCLUDE', 'EXCLUDE']);
  const name = input.text(NO_DICTIONARY);
  const words = dictionariesOf(search).byName.get(name);
  if (words === undefined) throw new CommandError(`Dict does not exist: ${name}`);
  (use === 'INCLUDE' ? speller.included : speller.excluded).add(words);
}

function sendAsLists(reply: Reply, misspellings: readonly Misspelling[]): void {
  reply.array(misspellings.length);
  for (const [term, corrections] of misspellings) {
    reply.array(3);
    reply.status('TERM');
    reply.text(term);
    reply.value(corrections.map(({ word, score }) => [formatDoubleInFull(score), word]));
  }
}

function sendAsMaps(reply: Reply, misspellings: readonly Misspelling[]): void {
  const scored = ({ word, score }: Correction) => new Map([[word, () => reply.double(score)]]);
  reply.map(1);
  reply.status('results');
  reply.value(new Map(misspellings.map(([term, corrections]) => [term, corrections.map(scored)])));
}

export function checkSpelling(call: Call, search: Search): void {
  const { args, reply } = call;
  const index = openIndex(call, search);
  const speller = new Speller(index);
  const options = new QueryOptions(search);
  // As in Redis, an argument that means nothing is passed over.
  for (const input = new Arguments(args, 3); !input.isDone; ) {
    if (input.accept('distance')) speller.maxDistance = input.integer(BAD_DISTANCE, 1, MAX_DISTANCE);
    else if (input.accept('terms')) readTerms(input, search, speller);
    else if (!options.read(input)) input.word();
  }
  const query = new Query(index, args.text(2), options);
  const misspellings = query.textTerms().flatMap((term): Misspelling[] => {
    const corrections = speller.correct(term, query.deadline);
    return corrections ? [[term, corrections]] : [];
  });
  (reply.protocol === 2 ? sendAsLists : sendAsMaps)(reply, misspellings);
}

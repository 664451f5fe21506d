import type { Call } from '../../core/command/call.ts';
import { CommandError, wrongArgumentCount } from '../../core/command/errors.ts';
import { complete } from './completion.ts';
import { Lexicon, NO_PAYLOAD } from './lexicon.ts';
import { SuggestionsValue } from './suggestions-value.ts';

const DEFAULT_COUNT = 5;
const INVALID_SCORE = new CommandError('ERR invalid score');
const INVALID_MAX = new CommandError('MAX: Invalid value');

/** The module declares no arity, and checks the count itself. */
function requireCount({ args, command }: Call, least: number, most = least): void {
  if (args.count < least || args.count > most) throw wrongArgumentCount(command.shownName);
}

const readLexicon = ({ db, args }: Call) => db.read(args.bytes(1), SuggestionsValue)?.lexicon;

export function addSuggestion(call: Call): void {
  const { db, args, reply } = call;
  requireCount(call, 4, 7);
  let isIncrement = false;
  let payload = NO_PAYLOAD;
  for (let at = 4; at < args.count; at++) {
    if (args.is(at, 'incr')) isIncrement = true;
    else if (!args.is(at, 'payload')) throw new CommandError(`Unknown argument \`${args.bytes(at).head(128)}\``);
    else if (++at < args.count) payload = args.bytes(at);
    else throw new CommandError('Invalid payload: Expected an argument, but none provided');
  }
  const text = args.text(2);
  const value = db.editOrCreate(args.bytes(1), SuggestionsValue);
  const given = Math.fround(args.double(3, INVALID_SCORE));
  const lexicon = value.isVacant ? value.hold(new Lexicon(value.record.store)) : value.lexicon;
  const former = lexicon.find(text);
  const score = isIncrement && former ? former.score + given : given;
  if (Number.isNaN(score)) throw INVALID_SCORE;
  if (text !== '') {
    lexicon.set(text, score, payload.length > 0 ? payload : former?.payload);
    value.edit.touched(undefined, 1);
  }
  reply.integer(lexicon.size);
}

export function deleteSuggestion(call: Call): void {
  const { db, args, reply } = call;
  requireCount(call, 3);
  const value = db.edit(args.bytes(1), SuggestionsValue);
  const wasThere = value?.lexicon.remove(args.text(2)) ?? false;
  if (wasThere) value?.edit.touched(undefined, 1);
  reply.integer(Number(wasThere));
}

export function countSuggestions(call: Call): void {
  requireCount(call, 2);
  call.reply.integer(readLexicon(call)?.size ?? 0);
}

export function getSuggestions(call: Call): void {
  const { args, reply } = call;
  requireCount(call, 3, 10);
  const options = new Set<string>();
  let count = DEFAULT_COUNT;
  for (let at = 3; at < args.count; at++) {
    const word = args.word(at);
    if (['fuzzy', 'withscores', 'withpayloads'].includes(word)) options.add(word);
    else if (word !== 'max') throw new CommandError(`Unrecognized argument: ${args.bytes(at).head(128)}`);
    else if (++at < args.count) count = args.integerBetween(at, 1, 2 ** 32 - 1, INVALID_MAX);
    else throw INVALID_MAX;
  }
  const lexicon = readLexicon(call);
  const completions = lexicon ? complete(lexicon, args.text(2), count, options.has('fuzzy')) : [];
  const [withScores, withPayloads] = [options.has('withscores'), options.has('withpayloads')];
  reply.array(completions.length * (1 + Number(withScores) + Number(withPayloads)));
  for (const { phrase, score } of completions) {
    reply.bulk(phrase.text);
    if (withScores) reply.double(score);
    if (withPayloads) reply.bulkOrNull(phrase.payload.length > 0 ? phrase.payload : undefined);
  }
}

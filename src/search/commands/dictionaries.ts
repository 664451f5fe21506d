import type { Call } from '../../core/command/call.ts';
import { CommandError, wrongArgumentCount } from '../../core/command/errors.ts';
import type { Lexicon } from '../../types/suggestions/lexicon.ts';
import { engineOf } from '../indexing/engine.ts';
import type { Search } from '../module.ts';
import { dictionariesOf } from '../spelling/dictionaries.ts';

/** Each has a few objects on the JavaScript heap. */
const MAX_DICTIONARIES = 10_000;
const TOO_MANY = new CommandError(`There can be at most ${MAX_DICTIONARIES} dictionaries`);

/** Tries `change` with each word of the command, and replies with the number for which it did something. */
function changeWords(
  call: Call,
  search: Search,
  internalName: string,
  change: (words: Lexicon, word: string) => boolean,
): void {
  const { args } = call;
  const given = args.texts(2).filter((word) => word !== '');
  const count = dictionariesOf(search).edit(
    args.text(1),
    (words) => given.filter((word) => change(words, word)).length,
  );
  call.propagateNothing();
  if (count > 0) engineOf(search).record([internalName, ...args.range(1)]);
  call.reply.integer(count);
}

export function addWords(call: Call, search: Search): void {
  const { byName } = dictionariesOf(search);
  if (byName.size >= MAX_DICTIONARIES && !byName.has(call.args.text(1))) throw TOO_MANY;
  changeWords(call, search, '_FT.DICTADD', (words, word) => words.set(word, 1));
}

export function deleteWords(call: Call, search: Search): void {
  changeWords(call, search, '_FT.DICTDEL', (words, word) => words.remove(word));
}

export function listWords({ args, reply }: Call, search: Search): void {
  if (args.count > 2) throw wrongArgumentCount('FT.DICTDUMP');
  const words = dictionariesOf(search).byName.get(args.text(1));
  reply.set(words?.size ?? 0);
  words?.forEach(({ text }) => void reply.bulk(text));
}

import type { Call } from '../../core/command/call.ts';
import { wrongArgumentCount } from '../../core/command/errors.ts';
import type { Search } from '../module.ts';
import { toLowerCase } from '../text/case-folding.ts';
import { openIndex, recordAs } from './access.ts';

export function updateSynonyms(call: Call, search: Search): void {
  const { args } = call;
  const index = openIndex(call, search);
  const skipsScan = args.is(3, 'skipinitialscan');
  index.addSynonyms(args.text(2), args.texts(skipsScan ? 4 : 3).map(toLowerCase));
  if (!skipsScan) index.rebuild();
  recordAs('_FT.SYNUPDATE', call, search);
  call.reply.ok();
}

export function listSynonyms(call: Call, search: Search): void {
  if (call.args.count > 2) throw wrongArgumentCount('FT.SYNDUMP');
  call.reply.value(openIndex(call, search).definition.synonyms);
}

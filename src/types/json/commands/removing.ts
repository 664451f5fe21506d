/** JSON.DEL and JSON.CLEAR. */

import type { Call } from '../../../core/command/call.ts';
import { EventClass } from '../../../core/keyspace/event-class.ts';
import type { Editor } from '../editor.ts';
import { outermost } from '../locations.ts';
import type { JsonNode } from '../node.ts';
import { compilePath } from '../path/path-parser.ts';
import { select } from '../path/selecting.ts';
import { literalText } from '../text/parser.ts';
import { changeEach, editDocument, editExisting, NO_SUCH_PATH, pathAt, refusePacked } from './access.ts';

const EMPTY_ARRAY = literalText('[]');
const EMPTY_OBJECT = literalText('{}');
const ZERO = literalText('0');

/** As in Redis, an index that is named twice is removed twice. */
function removeAll(editor: Editor, matches: readonly JsonNode[]): number {
  let removedCount = 0;
  for (const location of outermost(matches)) {
    const node = editor.root.at(location);
    if (!node) continue;
    editor.remove(node);
    removedCount++;
  }
  return removedCount;
}

/** The key goes with the document's last member. */
export function jsonDelete({ db, args, reply }: Call): void {
  const editor = editDocument(db, args.bytes(1));
  if (!editor) return void reply.integer(0);
  const path = compilePath(pathAt(args, 2));
  const isWhole = path.steps.length === 0;
  const removedCount = isWhole ? 1 : removeAll(editor, select(editor.root, path));
  if (removedCount > 0) {
    if (isWhole || !editor.root.firstChild) editor.delete();
    // An event of the edit's own would be followed by `del` if the key goes.
    editor.record.edit?.touched(undefined, 1);
    db.notify(EventClass.Module, 'json.del', args.bytes(1));
  }
  reply.integer(removedCount);
}

export function jsonClear(call: Call): void {
  const editor = editExisting(call);
  const results = changeEach(call, editor, select(editor.root, compilePath(pathAt(call.args, 2))), {
    event: 'json.clear',
    pathIndex: 2,
    ifGone: NO_SUCH_PATH,
    suits: (node) => (node.isNumber ? node.number !== 0 : node.firstChild !== undefined),
    apply(node) {
      refusePacked(node);
      editor.set(node, node.isNumber ? ZERO : node.isArray ? EMPTY_ARRAY : EMPTY_OBJECT);
      return true;
    },
  });
  call.reply.integer(results.each.filter(Boolean).length);
}

/** The commands that change arrays. */

import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { wrongArgumentCount } from '../../../core/command/errors.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import { parseInt64 } from '../../../numbers/int64.ts';
import type { Editor } from '../editor.ts';
import { fitsDepth } from '../editor.ts';
import { JsonNode } from '../node.ts';
import { compilePath } from '../path/path-parser.ts';
import { select } from '../path/selecting.ts';
import { toJson } from '../printing.ts';
import { parseJson } from '../text/parser.ts';
import { changeEach, editExisting, indexAt, NOT_AN_ARRAY, pathAt, replyWithChanges } from './access.ts';
import { ReplyFormat, readFormat, replyInFormat } from './replies.ts';

const OUT_OF_BOUNDS = new CommandError('ERR index out of bounds');
const TOO_DEEP = new CommandError('ERR recursion limit exceeded');

/** The nearest index that exists, or 0. A negative one counts from the end. */
export function clampIndex(index: number, count: number): number {
  return Math.max(index < 0 ? count + index : Math.min(index, count - 1), 0);
}

function changeArrays<Result>(
  call: Call,
  pathIndex: number,
  change: (editor: Editor, array: JsonNode, count: number) => Result,
  write: (result: Result) => void,
): void {
  const path = pathAt(call.args, pathIndex);
  const editor = editExisting(call);
  const results = changeEach(call, editor, select(editor.root, compilePath(path)), {
    event: call.command.name,
    pathIndex,
    isInnerFirst: call.command.name !== 'json.arrappend',
    suits: (node) => node.isArray,
    apply: (array) => change(editor, array, array.count),
  });
  replyWithChanges(call.reply, path, results, NOT_AN_ARRAY, write);
}

function insertValues(call: Call, firstValue: number, index: number | undefined): void {
  const values = call.args.range(firstValue).map((text) => parseJson(text));
  const insert = (editor: Editor, array: JsonNode, count: number): number => {
    if (Math.abs(index ?? 0) > count) throw OUT_OF_BOUNDS;
    if (!values.every((value) => fitsDepth(array.depth + 1, value))) throw TOO_DEEP;
    editor.insert(array, index === undefined ? count : index < 0 ? count + index : index, values);
    return count + values.length;
  };
  changeArrays(call, 2, insert, (count) => call.reply.integer(count));
}

export function jsonArrayAppend(call: Call): void {
  if (call.args.count < 4) throw wrongArgumentCount('json.arrappend');
  insertValues(call, 3, undefined);
}

export function jsonArrayInsert(call: Call): void {
  insertValues(call, 4, indexAt(call.args, 3));
}

export function jsonArrayTrim(call: Call): void {
  const [start, stop] = [indexAt(call.args, 3), indexAt(call.args, 4)];
  const trim = (editor: Editor, array: JsonNode, count: number): number => {
    const from = start < count ? clampIndex(start, count) : count;
    const to = Math.max(Math.min(clampIndex(stop, count) + 1, count), from);
    const { location } = array;
    if (to < count) editor.removeElements(array, to, count - to);
    if (from > 0) editor.removeElements(editor.root.at(location) as JsonNode, 0, from);
    editor.isChanged = true;
    return to - from;
  };
  changeArrays(call, 2, trim, (count) => call.reply.integer(count));
}

/** An index that is no integer counts as none. */
export function jsonArrayPop(call: Call): void {
  const { args, reply } = call;
  const hasFormat = args.is(2, 'format');
  const format = hasFormat ? readFormat(call, 3, 'strings') : ReplyFormat.Text;
  const pathIndex = hasFormat ? 4 : 2;
  const index = Number((pathIndex + 1 < args.count ? parseInt64(args.bytes(pathIndex + 1)) : undefined) ?? -1);
  const pop = (editor: Editor, array: JsonNode, count: number): Slice | null => {
    const element = array.element(clampIndex(index, count));
    if (!element) return null;
    const text = toJson(element);
    editor.remove(element);
    return text;
  };
  changeArrays(call, pathIndex, pop, (text) => {
    if (text && format !== ReplyFormat.Text) replyInFormat(reply, JsonNode.ofText(text), format);
    else reply.bulkOrNull(text ?? undefined);
  });
}

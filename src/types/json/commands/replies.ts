/** Values as replies of the protocol's own types. */

import type { Call } from '../../../core/command/call.ts';
import { wrongArgumentCount } from '../../../core/command/errors.ts';
import type { Reply } from '../../../core/command/reply.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { JsonNode } from '../node.ts';
import { printer } from '../printing.ts';
import { unquoted } from '../text/strings.ts';

export enum ReplyFormat {
  /** JSON text. */
  Text,
  /** Scalars as such, and containers as text. */
  ExpandScalars,
  Expand,
}

const NEEDS_RESP3 = new CommandError('ERR FORMAT argument is not supported on RESP2');
const WRONG_FORMAT = new CommandError('ERR wrong reply format');

/** Reads what follows the word FORMAT. `textName` is the command's name for the default. */
export function readFormat({ args, reply, command }: Call, index: number, textName: string): ReplyFormat {
  if (reply.protocol === 2) throw NEEDS_RESP3;
  if (index === args.count) throw wrongArgumentCount(command.name);
  const format = [textName, 'expand1', 'expand'].indexOf(args.word(index));
  if (format < 0) throw WRONG_FORMAT;
  return format;
}

function replyWithScalar(reply: Reply, node: JsonNode): void {
  const { type } = node;
  if (type === 'null') reply.null();
  else if (type === 'boolean') reply.boolean(node.isTrue);
  else if (type === 'string') reply.bulk(node.string);
  else if (node.integer === undefined) reply.double(node.number);
  else reply.integer(node.integer);
}

export function replyInFormat(reply: Reply, node: JsonNode, format: ReplyFormat): void {
  if (reply.isAbandoned) return;
  if (format === ReplyFormat.Text || (format === ReplyFormat.ExpandScalars && node.isContainer)) {
    return void reply.bulk(printer.begin().value(node).end());
  }
  if (!node.isContainer) return void replyWithScalar(reply, node);
  reply[node.isObject ? 'map' : 'array'](node.count);
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (node.isObject) reply.bulk(unquoted(child.nameText));
    replyInFormat(reply, child, format);
  }
}

/** As JSON.RESP has it: a container is an array that begins with its bracket. */
export function replyWithBrackets(reply: Reply, node: JsonNode): void {
  if (reply.isAbandoned) return;
  if (node.type === 'boolean') return void reply.status(String(node.isTrue));
  if (!node.isContainer) return void replyWithScalar(reply, node);
  reply.array(1 + node.count * (node.isObject ? 2 : 1));
  reply.status(node.isObject ? '{' : '[');
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (node.isObject) reply.bulk(unquoted(child.nameText));
    replyWithBrackets(reply, child);
  }
}

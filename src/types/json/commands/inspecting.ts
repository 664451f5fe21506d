/** The commands that tell something about values. They differ in small ways where there is nothing to tell of. */

import type { Call } from '../../../core/command/call.ts';
import { wrongArgumentCount } from '../../../core/command/errors.ts';
import type { Reply } from '../../../core/command/reply.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import { areEqual } from '../comparing.ts';
import type { JsonType } from '../node.ts';
import { JsonNode } from '../node.ts';
import { compilePath, isLegacyPath } from '../path/path-parser.ts';
import { select } from '../path/selecting.ts';
import { toJson } from '../printing.ts';
import type { Document } from '../storage/document.ts';
import { unquoted } from '../text/strings.ts';
import {
  expectedType,
  indexAt,
  NO_SUCH_DOCUMENT,
  NO_SUCH_PATH,
  NOT_AN_ARRAY,
  NOT_AN_OBJECT,
  parseOperand,
  pathAt,
  readDocument,
} from './access.ts';
import { clampIndex } from './arrays.ts';
import { replyWithBrackets } from './replies.ts';

/** An error, or else a null. */
type Outcome = CommandError | undefined;

interface Inspection {
  /** Of the values that it is about. By default, any. */
  readonly type?: JsonType;
  readonly noKey?: Outcome;
  readonly legacy: { readonly noKey?: Outcome; readonly noMatch?: Outcome; readonly otherType?: Outcome };
  write(reply: Reply, node: JsonNode): void;
}

const UNKNOWN_DEBUG = new CommandError('ERR unknown subcommand - try `JSON.DEBUG HELP`');

function replyWithNone(reply: Reply, outcome: Outcome): void {
  if (outcome) throw outcome;
  reply.null();
}

function inspect({ db, args, reply }: Call, { type, noKey, legacy, write }: Inspection, path = pathAt(args, 2)): void {
  const isLegacy = isLegacyPath(path);
  const document = readDocument(db, args.bytes(1));
  if (!document) return void replyWithNone(reply, isLegacy ? legacy.noKey : noKey);
  const matches = select(document.root, compilePath(path));
  if (!isLegacy) reply.array(matches.length);
  else if (matches.length === 0) return void replyWithNone(reply, legacy.noMatch);
  for (const node of isLegacy ? [matches[0]] : matches) {
    if (reply.isAbandoned) break;
    if (type === undefined || node.type === type) write(reply, node);
    else replyWithNone(reply, isLegacy ? legacy.otherType : undefined);
  }
}

const writeCount = (reply: Reply, node: JsonNode): void => reply.integer(node.count);

export function jsonStringLength(call: Call): void {
  inspect(call, {
    type: 'string',
    noKey: NO_SUCH_DOCUMENT,
    legacy: { noMatch: NO_SUCH_PATH, otherType: expectedType('string') },
    write: (reply, node) => reply.integer(node.string.length),
  });
}

export function jsonArrayLength(call: Call): void {
  const legacy = { noMatch: NO_SUCH_PATH, otherType: NOT_AN_ARRAY };
  inspect(call, { type: 'array', noKey: NO_SUCH_DOCUMENT, legacy, write: writeCount });
}

export function jsonObjectLength(call: Call): void {
  inspect(call, {
    type: 'object',
    noKey: NOT_AN_OBJECT,
    legacy: { otherType: expectedType('object') },
    write: writeCount,
  });
}

export function jsonObjectKeys(call: Call): void {
  inspect(call, {
    type: 'object',
    noKey: NO_SUCH_DOCUMENT,
    legacy: { otherType: NOT_AN_OBJECT },
    write(reply, node) {
      reply.array(node.count);
      for (let member = node.firstChild; member; member = member.nextSibling) reply.bulk(unquoted(member.nameText));
    },
  });
}

export function jsonResp(call: Call): void {
  inspect(call, { legacy: { noMatch: NO_SUCH_PATH }, write: replyWithBrackets });
}

export function jsonTypeOf({ db, args, reply }: Call): void {
  const path = pathAt(args, 2);
  const document = readDocument(db, args.bytes(1));
  const types = document && select(document.root, compilePath(path)).map(({ type }) => type);
  const answer = (isLegacyPath(path) ? types?.[0] : types) ?? null;
  reply.value(reply.protocol === 3 ? [answer] : answer);
}

export function jsonArrayIndex(call: Call): void {
  const { args } = call;
  const sought = JsonNode.ofText(parseOperand(args.bytes(3)).bytes);
  const [start = 0, stop = 0] = args.range(4, Math.min(args.count, 6)).map((_, at) => indexAt(args, 4 + at));
  if (args.count > 6) throw wrongArgumentCount('json.arrindex');
  inspect(call, {
    type: 'array',
    noKey: NO_SUCH_PATH,
    legacy: { noKey: NO_SUCH_PATH, noMatch: NO_SUCH_PATH, otherType: expectedType('array') },
    write(reply, array) {
      const { count } = array;
      const to = stop > 0 ? stop : count + stop;
      let element = array.element(clampIndex(start, count));
      while (element && element.index < to && !areEqual(element, sought)) element = element.nextSibling;
      reply.integer(element && element.index < to ? element.index : -1);
    },
  });
}

function sizeBytesOf(document: Document, node: JsonNode): number {
  if (!node.parent) return document.record.sizeBytes;
  return node.large ? toJson(node).length : node.end - node.start;
}

export function jsonDebug({ db, args, reply }: Call): void {
  if (args.is(1, 'help'))
    return void reply.value(['MEMORY <key> [path] - reports memory usage', 'HELP                - this message']);
  if (!args.is(1, 'memory')) throw UNKNOWN_DEBUG;
  if (args.count < 3) throw wrongArgumentCount('json.debug');
  const path = pathAt(args, 3);
  const document = readDocument(db, args.bytes(2));
  const sizes = document ? select(document.root, compilePath(path)).map((node) => sizeBytesOf(document, node)) : [];
  if (!isLegacyPath(path)) return void reply.value(sizes);
  if (document && sizes.length === 0) throw NO_SUCH_PATH;
  reply.integer(sizes[0] ?? 0);
}

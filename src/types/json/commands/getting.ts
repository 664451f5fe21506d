/** JSON.GET and JSON.MGET. */

import { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { wrongArgumentCount } from '../../../core/command/errors.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import { flatTextOf } from '../json-value.ts';
import type { JsonNode } from '../node.ts';
import type { Path } from '../path/path.ts';
import { compilePath, isLegacyPath } from '../path/path-parser.ts';
import { select } from '../path/selecting.ts';
import type { Layout, Printer } from '../printing.ts';
import { printer } from '../printing.ts';
import type { Document } from '../storage/document.ts';
import { Byte } from '../text/scanning.ts';
import { quoted } from '../text/strings.ts';
import { NO_SUCH_PATH, pathAt, ROOT_PATH, readDocument } from './access.ts';
import { ReplyFormat, readFormat, replyInFormat } from './replies.ts';

const NO_BYTES = new Slice();
const whole = new Slice();

interface GetOptions {
  readonly paths: Slice[];
  layout?: Layout;
  format: ReplyFormat;
}

function readOptions(call: Call): GetOptions {
  const { args } = call;
  const options: GetOptions = { paths: [], format: ReplyFormat.Text };
  for (let at = 2; at < args.count; at++) {
    const word = args.word(at);
    if (word === 'format') {
      options.format = readFormat(call, ++at, 'string');
    } else if (word === 'indent' || word === 'newline' || word === 'space') {
      if (++at === args.count) throw wrongArgumentCount('json.get');
      options.layout = {
        indent: NO_BYTES,
        newline: NO_BYTES,
        space: NO_BYTES,
        ...options.layout,
        [word]: args.bytes(at),
      };
    } else if (word !== 'noescape') {
      options.paths.push(args.bytes(at));
    }
  }
  if (options.paths.length === 0) options.paths.push(ROOT_PATH);
  return options;
}

/** A legacy path must match. */
function print(out: Printer, root: JsonNode, path: Path, isLegacy: boolean): Printer {
  const matches = select(root, path);
  if (!isLegacy) return out.values(matches);
  if (matches.length === 0) throw NO_SUCH_PATH;
  return out.value(matches[0]);
}

function printOne(document: Document, text: Slice, layout?: Layout): Slice {
  const path = compilePath(text);
  const isLegacy = isLegacyPath(text);
  const { mayHaveMarks } = document;
  if (path.steps.length > 0 || layout || mayHaveMarks) {
    return print(printer.begin(mayHaveMarks, layout), document.root, path, isLegacy).end();
  }
  const { region, start, length } = flatTextOf(document.record, whole);
  return isLegacy ? whole : whole.set(region, start - 1, length + 2);
}

/** An object with a member for each path. They count as legacy only if all are. */
function printMany({ root, mayHaveMarks }: Document, { paths, layout }: GetOptions): Slice {
  const distinct = new Map(
    paths.map((text) => ({ text, path: compilePath(text) })).map((one) => [one.text.toString(), one]),
  );
  const isLegacy = paths.every(isLegacyPath);
  let count = 0;
  printer.begin(mayHaveMarks, layout).open(Byte.OpenObject);
  for (const { text, path } of distinct.values()) print(printer.next(count++, quoted(text)), root, path, isLegacy);
  return printer.close(Byte.CloseObject, count).end();
}

function getWithOptions(call: Call): void {
  const { db, args, reply } = call;
  const options = readOptions(call);
  const { paths, format, layout } = options;
  const document = readDocument(db, args.bytes(1));
  if (!document) return void reply.null();
  if (format === ReplyFormat.Text)
    return void reply.bulk(paths.length > 1 ? printMany(document, options) : printOne(document, paths[0], layout));
  const results = paths.map((path) => select(document.root, compilePath(path)));
  reply.array(results.length);
  for (const matches of results) {
    reply.array(matches.length);
    for (const node of matches) replyInFormat(reply, node, format);
  }
}

export function jsonGet(call: Call): void {
  const { db, args, reply } = call;
  const path = pathAt(args, 2);
  const mayBeOption = path.length > 0 && path.at(0) > Byte.Nine;
  if (args.count > 3 || mayBeOption) return void getWithOptions(call);
  const document = readDocument(db, args.bytes(1));
  reply.bulkOrNull(document && printOne(document, path));
}

/** Whatever would be an error for one key is a null. */
export function jsonGetMany({ db, args, reply }: Call): void {
  reply.array(args.count - 2);
  for (let at = 1; at < args.count - 1 && !reply.isAbandoned; at++) {
    try {
      const document = readDocument(db, args.bytes(at));
      reply.bulkOrNull(document && printOne(document, args.bytes(args.count - 1)));
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      reply.null();
    }
  }
}

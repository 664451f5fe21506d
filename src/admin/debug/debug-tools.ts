/** The DEBUG subcommands that belong to no feature. */

import { Slice } from '../../bytes/slice.ts';
import { rewriteConfigFile } from '../../config/rewrite.ts';
import type { Call } from '../../core/command/call.ts';
import type { DebugSubcommand } from '../../core/command/debug-table.ts';
import { CommandError, STRING_TOO_LONG } from '../../core/command/errors.ts';
import type { Reply } from '../../core/command/reply.ts';
import type { Core } from '../../core/core.ts';
import { setString } from '../../types/string/whole-strings.ts';

/** One reply of each type, for testing client libraries. They expect these very values. */
const SAMPLE_REPLIES = new Map<string, (reply: Reply) => void>([
  ['string', (reply) => reply.text('Hello World')],
  ['integer', (reply) => reply.integer(12345)],
  ['double', (reply) => reply.double(3141 / 1000)],
  ['bignum', (reply) => reply.bigNumber('1234567999999999999999999999999999999')],
  ['null', (reply) => reply.null()],
  ['array', (reply) => reply.value([0, 1, 2])],
  ['set', (reply) => reply.value(new Set([0, 1, 2]))],
  ['map', replyWithSampleMap],
  ['attrib', replyWithSampleAttribute],
  ['push', replyWithSamplePush],
  ['verbatim', (reply) => reply.verbatim('This is a verbatim\nstring')],
  ['true', (reply) => reply.boolean(true)],
  ['false', (reply) => reply.boolean(false)],
]);

function replyWithSampleMap(reply: Reply): void {
  reply.map(3);
  for (const key of [0, 1, 2]) {
    reply.integer(key);
    reply.boolean(key === 1);
  }
}

function replyWithSampleAttribute(reply: Reply): void {
  if (reply.protocol === 3) {
    reply.attribute(1);
    reply.text('key-popularity');
    reply.value(['key:123', 90]);
  }
  reply.text('Some real reply following the attribute');
}

function replyWithSamplePush(reply: Reply): void {
  if (reply.protocol === 2) throw new CommandError('ERR RESP2 is not supported by this command');
  reply.text('Some real reply following the push reply');
  reply.push(2);
  reply.text('server-cpu-usage');
  reply.integer(42);
}

/** As in Redis, the keys are not propagated, and a size cuts the value or pads it with zeros. */
function populate(call: Call): void {
  const { db, args, reply } = call;
  const count = args.natural(2);
  const prefix = args.count > 3 ? args.text(3) : 'key';
  const sizeBytes = args.count > 4 ? args.natural(4) : 0;
  if (sizeBytes > db.store.limits.stringBytes.value) throw STRING_TOO_LONG;
  const sized = Slice.allocate(sizeBytes);
  for (let number = 0; number < count; number++) {
    const key = Slice.of(`${prefix}:${number}`);
    const text = Slice.of(`value:${number}`);
    text.sub(0, Math.min(text.length, sizeBytes)).copyTo(sized.region, sized.start);
    if (!db.findForWrite(key)) setString(db, key, sizeBytes > 0 ? sized : text, undefined, 'set');
  }
  call.propagateNothing();
  reply.ok();
}

export function debugTools({ config, log }: Core): DebugSubcommand[] {
  return [
    {
      name: 'protocol',
      arity: 3,
      syntax: 'type',
      summary: `Gives a sample reply: ${[...SAMPLE_REPLIES.keys()].join(', ')}.`,
      run({ args, reply }) {
        const sample = SAMPLE_REPLIES.get(args.word(2));
        if (!sample) {
          const names = [...SAMPLE_REPLIES.keys()].join('|');
          throw new CommandError(`ERR Wrong protocol type name. Please use one of the following: ${names}`);
        }
        sample(reply);
      },
    },
    {
      name: 'populate',
      arity: -3,
      syntax: 'count [prefix] [size]',
      summary: 'Creates so many string keys.',
      run: populate,
    },
    {
      name: 'error',
      arity: 3,
      syntax: 'message',
      summary: 'Gives the message as an error.',
      run: ({ args, reply }) => reply.error(args.text(2)),
    },
    {
      name: 'log',
      arity: 3,
      syntax: 'message',
      summary: 'Writes the message to the log.',
      run({ args, reply }) {
        log.warning(`DEBUG LOG: ${args.text(2)}`);
        reply.ok();
      },
    },
    {
      name: 'config-rewrite-force-all',
      arity: 2,
      syntax: '',
      summary: 'Rewrites the config file with every directive in it.',
      run({ reply }) {
        if (config.path === '') throw new CommandError('ERR The server is running without a config file');
        rewriteConfigFile(config, true);
        reply.ok();
      },
    },
  ];
}

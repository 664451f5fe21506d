/** DEBUG DIGEST and DIGEST-VALUE. The digests are those of Redis, so data can be compared between the two. */

import type { DebugSubcommand } from '../../core/command/debug-table.ts';
import { Digest } from '../../core/keyspace/digest.ts';
import { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Keyspace } from '../../core/keyspace/keyspace.ts';

function word(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function digestValue(digest: Digest, record: KeyRecord): Digest {
  const { definition } = record;
  definition.digest(new definition.kind(record), digest.chain(word(definition.digestNumber)));
  return record.hasExpiry ? digest.add('!!expire!!') : digest;
}

export function digestKeyspace({ databases, context }: Keyspace): string {
  const digest = new Digest();
  const record = new KeyRecord(context.store);
  for (const db of databases.filter(({ size }) => size > 0)) {
    digest.chain(word(db.index));
    db.data.keys.forEach((ref) => {
      digest.add(digestValue(new Digest().chain(record.open(ref).key()), record).bytes);
    });
  }
  return digest.toString();
}

export const debugDigests: readonly DebugSubcommand[] = [
  {
    name: 'digest',
    arity: 2,
    syntax: '',
    summary: 'Gives a fingerprint of all keys and values, whatever their encodings.',
    run: ({ keyspace, reply }) => reply.status(digestKeyspace(keyspace)),
  },
  {
    name: 'digest-value',
    arity: -2,
    syntax: '[key ...]',
    summary: "Gives a fingerprint of each key's value, or zeros for a missing key.",
    run({ db, args, reply }) {
      reply.array(args.count - 2);
      for (const key of args.range(2)) {
        const record = db.inspect(key);
        reply.status(String(record ? digestValue(new Digest(), record) : new Digest()));
      }
    },
  },
];

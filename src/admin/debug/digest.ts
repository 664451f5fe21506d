/** DEBUG DIGEST and DIGEST-VALUE. The digests are those of Redis, so data can be compared between the two. */
import { hash } from 'node:crypto';
import type { Slice } from '../../bytes/slice.ts';
import type { DebugSubcommand } from '../../core/command/debug-table.ts';
import { ValueType } from '../../core/keyspace/encoding.ts';
import { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Keyspace } from '../../core/keyspace/keyspace.ts';
import { formatShortest } from '../../numbers/double.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import { HashValue } from '../../types/hash/hash-value.ts';
import { ListValue } from '../../types/list/list-value.ts';
import { SetValue } from '../../types/set/set-value.ts';
import { SortedSetValue } from '../../types/sorted-set/sorted-set-value.ts';
import { StreamValue } from '../../types/stream/stream-value.ts';
import { StringValue } from '../../types/string/string-value.ts';

const SHA1_BYTES = 20;
/** Redis numbers the other types as ValueType does. */
const STREAM_TYPE_NUMBER = 6;

/** Strings must be ASCII. */
type Input = Slice | Buffer | string;

function sha1(input: Input): Buffer {
  return hash('sha1', typeof input === 'string' || Buffer.isBuffer(input) ? input : input.toBuffer(), 'buffer');
}

function word(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

class Digest {
  bytes: Buffer = Buffer.alloc(SHA1_BYTES);

  /** For things whose order does not matter. */
  add(input: Input): this {
    const hashed = sha1(input);
    for (let index = 0; index < SHA1_BYTES; index++) this.bytes[index] ^= hashed[index];
    return this;
  }

  /** For things whose order does. */
  chain(input: Input): this {
    this.bytes = sha1(this.add(input).bytes);
    return this;
  }

  toString(): string {
    return this.bytes.toString('hex');
  }
}

function digestHash(digest: Digest, record: KeyRecord): void {
  new HashValue(record).forEach((field, value, expiryMs) => {
    const own = new Digest().chain(field).chain(value);
    digest.add((expiryMs === NEVER ? own : own.add('!!hexpire!!')).bytes);
  });
}

function digestSortedSet(digest: Digest, record: KeyRecord): void {
  new SortedSetValue(record).forEach((member, score) => {
    digest.add(new Digest().chain(member).chain(formatShortest(score)).bytes);
  });
}

function digestStream(digest: Digest, record: KeyRecord): void {
  const { entries } = new StreamValue(record).stream;
  for (let entry = entries.first(); entry; entry = entries.next()) {
    digest.chain(`${entry.id.ms}.${entry.id.sequence}`);
    entry.readTexts({ bulk: (text) => digest.chain(text) });
  }
}

function digestValue(digest: Digest, record: KeyRecord): Digest {
  const { type } = record;
  digest.chain(word(type === ValueType.Stream ? STREAM_TYPE_NUMBER : type));
  if (type === ValueType.String) digest.chain(new StringValue(record).bytes);
  else if (type === ValueType.List) new ListValue(record).forEach(digest.chain.bind(digest));
  else if (type === ValueType.Set) new SetValue(record).forEach(digest.add.bind(digest));
  else if (type === ValueType.SortedSet) digestSortedSet(digest, record);
  else if (type === ValueType.Hash) digestHash(digest, record);
  else digestStream(digest, record);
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

import { hash } from 'node:crypto';
import type { Slice } from '../../bytes/slice.ts';

const SHA1_BYTES = 20;

/** Strings must be ASCII. */
type Input = Slice | Buffer | string;

function sha1(input: Input): Buffer {
  return hash('sha1', typeof input === 'string' || Buffer.isBuffer(input) ? input : input.toBuffer(), 'buffer');
}

/** A fingerprint of data, made as Redis makes it, so that data can be compared between the two. */
export class Digest {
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

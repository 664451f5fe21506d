import { hash } from 'node:crypto';
import type { RemoteConnection, Word } from '../remote/connection.ts';
import { Refusal, type Value } from '../remote/reply-parser.ts';

/** How a key differs between two servers. It is thrown, since the first one found ends that key's comparison. */
export class Difference {
  /** Stands for what was seen. If a later look gives another, the key is being written to. */
  readonly fingerprint: string;

  constructor(
    readonly what: string,
    ...seen: unknown[]
  ) {
    this.fingerprint = hash('sha1', JSON.stringify([what, seen]));
  }
}

/** A key that changes its type, or loses a group, while it is read. */
const CHANGED_MEANWHILE = /^(?:WRONGTYPE|NOGROUP|ERR no such key)/;

async function read<T extends Value>(connection: RemoteConnection, words: Word[]): Promise<T> {
  const reply = await connection.ask<T>(...words);
  if (!(reply instanceof Refusal)) return reply;
  throw CHANGED_MEANWHILE.test(reply.message)
    ? new Difference('its value differs', reply.message)
    : connection.explain(String(words[0]), reply);
}

export function expectEqual(what: string, original: unknown, copy: unknown): void {
  if (original !== copy && JSON.stringify(original) !== JSON.stringify(copy))
    throw new Difference(what, original, copy);
}

/** The connections to an original and its copy. */
export class Pair {
  /** Whether both can tell the very time at which a key expires. */
  hasExpiryTimes = false;
  /** For each side, whether its hash fields can expire. */
  hasFieldExpiries = [false, false];
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(
    readonly original: RemoteConnection,
    readonly copy: RemoteConnection,
  ) {}

  /** Runs `task` once those that were given before it have ended. */
  inTurn(task: () => Promise<void>): Promise<void> {
    const turn = this.lastTurn.then(task);
    this.lastTurn = turn.catch(() => {});
    return turn;
  }

  fromOriginal<T extends Value>(...words: Word[]): Promise<T> {
    return read(this.original, words);
  }

  fromCopy<T extends Value>(...words: Word[]): Promise<T> {
    return read(this.copy, words);
  }

  fromBoth<T extends Value>(...words: Word[]): Promise<[T, T]> {
    return Promise.all([read<T>(this.original, words), read<T>(this.copy, words)]);
  }

  /** The reply that both give, as `pick` shapes it. Throws a Difference if they give different ones. */
  async same<T extends Value>(what: string, words: Word[], pick: (reply: T) => unknown = (reply) => reply): Promise<T> {
    const [original, copy] = await this.fromBoth<T>(...words);
    expectEqual(what, pick(original), pick(copy));
    return original;
  }
}

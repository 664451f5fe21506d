/**
 * How many sockets each thread of a server has, in shared memory. It counts all that take a descriptor, also those
 * that the core does not know as clients: on their way to a thread, in a TLS handshake, or closing.
 *
 *     the most there may be │ sockets refused │ the core's │ the first worker's │ …          (32-bit words)
 */
import type { NewSocket } from '../connection/connection-host.ts';
import { TOO_MANY_CLIENTS } from '../connection/contract.ts';

const LIMIT_WORD = 0;
const REFUSED_WORD = 1;
const COUNTS_WORD = 2;
const REFUSAL = Buffer.from(`-${TOO_MANY_CLIENTS}\r\n`);

export class SocketTally {
  private readonly words: Int32Array;

  constructor(readonly memory: SharedArrayBuffer) {
    this.words = new Int32Array(memory);
  }

  static allocate(threadCount: number, limit: number): SocketTally {
    const tally = new SocketTally(new SharedArrayBuffer((COUNTS_WORD + threadCount) * Int32Array.BYTES_PER_ELEMENT));
    tally.words[LIMIT_WORD] = limit;
    return tally;
  }

  countOf(thread: number): number {
    return Atomics.load(this.words, COUNTS_WORD + thread);
  }

  add(thread: number, change: number): void {
    Atomics.add(this.words, COUNTS_WORD + thread, change);
  }

  get isFull(): boolean {
    const { words } = this;
    let total = 0;
    for (let word = COUNTS_WORD; word < words.length; word++) total += Atomics.load(words, word);
    return total >= words[LIMIT_WORD];
  }

  /** Closes a socket for which there is no room. A TLS client cannot be told why. */
  refuse(socket: NewSocket): void {
    Atomics.add(this.words, REFUSED_WORD, 1);
    const raw = socket.toRaw();
    if (socket.transport === 'tls') raw.destroy();
    else raw.write(REFUSAL, () => raw.finish());
  }

  /** How many have been refused since the last call. */
  takeRefusedCount(): number {
    return Atomics.exchange(this.words, REFUSED_WORD, 0);
  }
}

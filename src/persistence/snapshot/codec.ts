/** Orders and outcomes as MessagePack. */
import { Packr } from 'msgpackr/pack';
import type { Order, Outcome } from './messages.ts';

/** Its records would be compiled with `new Function`, which a process may forbid. */
const codec = new Packr({ useRecords: false });

export function encodeMessage(message: Order | Outcome): Uint8Array {
  return codec.pack(message);
}

export function decodeOrder(bytes: Uint8Array): Order {
  return codec.unpack(bytes);
}

/** Gives a function that takes the writer's output in chunks of any size. */
export function outcomeReader(onOutcome: (outcome: Outcome) => void): (chunk: Buffer) => void {
  let unread = Buffer.alloc(0);
  return (chunk) => {
    const bytes = Buffer.concat([unread, chunk]);
    const outcomes: Outcome[] = [];
    try {
      codec.unpackMultiple(bytes, (outcome: Outcome) => void outcomes.push(outcome));
      unread = Buffer.alloc(0);
    } catch (error) {
      const { incomplete, lastPosition } = error as { incomplete?: boolean; lastPosition: number };
      if (!incomplete) throw error;
      unread = bytes.subarray(lastPosition);
    }
    for (const outcome of outcomes) onOutcome(outcome);
  };
}

import { inspect } from 'node:util';

/**
 * In the order of preference. An ioredis client has only `disconnect`. A node-redis client has `destroy`, which does not
 * wait for a blocked command as its `close` would. BullMQ's objects have `close`.
 */
const CLOSERS = ['destroy', 'close', Symbol.asyncDispose, Symbol.dispose, 'disconnect'];

export function closerOf(resource: object): () => unknown {
  const name = CLOSERS.find((candidate) => typeof Reflect.get(Object(resource), candidate) === 'function');
  if (!name) throw new TypeError(`use() takes something that can be closed, not ${inspect(resource, { depth: 0 })}`);
  // node-redis throws if the test has closed it already.
  return () => Reflect.get(resource, 'isOpen') === false || Reflect.get(resource, name).call(resource);
}

/** The newest goes first, and one that fails does not keep the others open. */
export async function closeAll(closers: (() => unknown)[]): Promise<void> {
  const close = closers.pop();
  if (!close) return;
  try {
    await close();
  } finally {
    await closeAll(closers);
  }
}

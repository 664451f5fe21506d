// A core with no sockets, whose replies come back as values.
import { Reply } from '../../src/core/command/reply.ts';
import { createBareCore } from './bare-core.ts';

/** Builds nested arrays. A map is a flat array, a double is `{ double }`, and an error is an Error. */
class ValueReply extends Reply {
  open = [];
  result = undefined;

  add(value, length = 0) {
    const parent = this.open.at(-1);
    if (parent) parent.items.push(value);
    else this.result = value;
    if (parent && parent.items.length === parent.length) this.open.pop();
    if (length > 0) this.open.push({ items: value, length });
  }
  ok = () => this.add('OK');
  status = (text) => this.add(text);
  text = (text) => this.add(text);
  integer = (value) => this.add(value);
  boolean = (value) => this.add(value);
  bulk = (bytes) => this.add(bytes.toString());
  double = (value) => this.add({ double: value });
  null = () => this.add(null);
  nullArray = () => this.add(null);
  array = (length) => this.add([], length);
  set = (length) => this.add([], length);
  map = (count) => this.add([], 2 * count);
  begin() {
    const items = [];
    this.add(items, Number.POSITIVE_INFINITY);
    return () => void this.open.pop();
  }
  writeError = (line) => this.add(new Error(line));
}

/** `call` gives a command's reply, and `run` what it propagated and announced. */
export function createRig(attach = undefined) {
  const { core, client, run } = createBareCore(attach);
  const reply = new ValueReply(core.errorCounts);
  client.reply = reply;
  function call(...words) {
    run(words.map(String));
    core.executor.settleRecords();
    return reply.result;
  }
  function usedBytes() {
    core.keyspace.context.reclaimer.work();
    return core.store.arena.usedBytes;
  }
  return { core, reply, call, usedBytes, run: (...words) => run(words.map(String)) };
}

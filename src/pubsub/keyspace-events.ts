import { writeText } from '../bytes/region.ts';
import { Slice } from '../bytes/slice.ts';
import type { Core } from '../core/core.ts';
import type { Database } from '../core/keyspace/database.ts';
import { EventClass } from '../core/keyspace/event-class.ts';

const NEWLINE = 0x0a;

type Part = Slice | string;

function join(parts: readonly Part[]): Slice {
  const joined = Slice.allocate(parts.reduce((sum, { length }) => sum + length, 0));
  let at = joined.start;
  for (const part of parts) {
    if (typeof part === 'string') writeText(part, joined.region, at);
    else part.copyTo(joined.region, at);
    at += part.length;
  }
  return joined;
}

/** As in "4:name,3:age". The lengths let a name hold any bytes. */
function listed(names: readonly Slice[]): Part[] {
  return names.flatMap((name, index) => [`${index === 0 ? '' : ','}${name.length}:`, name]);
}

/** Publishes the events that `notify-keyspace-events` asks for, to this server's subscribers alone. */
export function attachKeyspaceEvents({ config, keyspace, pubsub }: Core): void {
  const wanted = config.setting('notify-keyspace-events');

  function publish(db: Database, eventClass: EventClass, event: string, key: Slice): void {
    const letters = wanted.value;
    if (pubsub.subscriberCount === 0 || !letters.has(eventClass)) return;
    if (letters.has('K')) pubsub.publish(join([`__keyspace@${db.index}__:`, key]), Slice.of(event));
    if (letters.has('E')) pubsub.publish(Slice.of(`__keyevent@${db.index}__:${event}`), key);
  }

  function publishSubkeys(db: Database, event: string, key: Slice, subkeys: readonly Slice[]): void {
    if (pubsub.subscriberCount === 0) return;
    const letters = wanted.value;
    const send = (kind: string, channel: readonly Part[], message: readonly Part[]): void =>
      void pubsub.publish(join([`__${kind}@${db.index}__:`, ...channel]), join(message));
    if (letters.has('S')) send('subkeyspace', [key], [`${event}|`, ...listed(subkeys)]);
    if (letters.has('T')) send('subkeyevent', [event], [...listed([key]), '|', ...listed(subkeys)]);
    // A newline parts the key from the field there, so a key that has one is left out.
    if (letters.has('I') && !key.toBuffer().includes(NEWLINE)) {
      for (const subkey of subkeys) send('subkeyspaceitem', [key, '\n', subkey], [event]);
    }
    if (letters.has('V')) send('subkeyspaceevent', [`${event}|`, key], listed(subkeys));
  }

  config.follow(['notify-keyspace-events'], () => {
    const { hooks } = keyspace.context;
    const hasAny = (letters: string): boolean => [...letters].some((letter) => wanted.value.has(letter));
    hooks.event.toggle(publish, hasAny('KESTIV'));
    hooks.subkeyEvent.toggle(publishSubkeys, hasAny('STIV') && hasAny(EventClass.Hash));
  });
}

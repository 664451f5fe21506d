import { writeText } from '../bytes/region.ts';
import { Slice } from '../bytes/slice.ts';
import type { Core } from '../core/core.ts';
import type { Database } from '../core/keyspace/database.ts';
import type { EventClass } from '../core/keyspace/event-class.ts';

function keyChannel(db: Database, key: Slice): Slice {
  const prefix = `__keyspace@${db.index}__:`;
  const channel = Slice.allocate(prefix.length + key.length);
  writeText(prefix, channel.region, channel.start);
  key.copyTo(channel.region, channel.start + prefix.length);
  return channel;
}

/** Publishes the events that `notify-keyspace-events` asks for, to this server's subscribers alone. */
export function attachKeyspaceEvents({ config, keyspace, pubsub }: Core): void {
  const wanted = config.setting('notify-keyspace-events');

  function publish(db: Database, eventClass: EventClass, event: string, key: Slice): void {
    const letters = wanted.value;
    if (pubsub.subscriberCount === 0 || !letters.has(eventClass)) return;
    if (letters.has('K')) pubsub.publish(keyChannel(db, key), Slice.of(event));
    if (letters.has('E')) pubsub.publish(Slice.of(`__keyevent@${db.index}__:${event}`), key);
  }

  config.follow(['notify-keyspace-events'], () =>
    keyspace.context.hooks.event.toggle(publish, wanted.value.has('K') || wanted.value.has('E')),
  );
}

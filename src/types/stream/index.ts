import type { Core } from '../../core/core.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import { EventClass } from '../../core/keyspace/event-class.ts';
import type { Keyspace } from '../../core/keyspace/keyspace.ts';
import type { TypeModule } from '../type-module.ts';
import type { Alarm } from './commands/claiming.ts';
import { streamCommands } from './commands/index.ts';
import { NewerStreamIndex } from './newer-stream-index.ts';
import { storedStream } from './stored-form.ts';
import { Stream } from './stream.ts';
import { StreamValue } from './stream-value.ts';

const EXPIRY_PERIOD_MS = 1000;
const PAUSE_POLL_MS = 10;

/** Each server forgets its own IDMP records, so nothing is propagated. Returns whether there may be more to do. */
function expireProducers({ databases, context }: Keyspace): boolean {
  const { nowMs } = context.clock;
  for (const db of databases) {
    const key = db.data.index(NewerStreamIndex).dueKey(nowMs);
    const record = key && db.inspect(key);
    if (!record) continue;
    db.editFound(key, record, StreamValue).stream.idempotence.expire(nowMs);
    context.edits.close();
    return true;
  }
  return false;
}

function alarmOf({ clock, blocking, pause, executor, loop }: Core): Alarm {
  return (db, keys, dueMs) => {
    const ring = (): void => {
      // Claiming is a write, which has to wait for the end of a pause.
      if (pause.isOn) {
        cancel = clock.at(clock.nowMs + PAUSE_POLL_MS, ring);
        return;
      }
      for (const key of keys) blocking.signal(db, key);
      executor.endBackgroundUnit();
      loop.requestTurn();
    };
    let cancel = clock.at(dueMs, ring);
    return () => cancel();
  };
}

export const streamType: TypeModule<StreamValue> = {
  name: 'stream',
  kind: StreamValue,
  eventClass: EventClass.Stream,
  digestNumber: 6,
  stored: storedStream,
  encodingName: () => 'stream',
  unpark: Stream.unpark,

  digest({ stream: { entries } }, digest) {
    for (let entry = entries.first(); entry; entry = entries.next()) {
      digest.chain(`${entry.id.ms}.${entry.id.sequence}`);
      entry.readTexts({ bulk: (text) => digest.chain(text) });
    }
  },

  attach(core) {
    const { commands, blocking, keyspace, cron, clock } = core;
    const expiry = new BackgroundJob(core, () => expireProducers(keyspace), 'expire-cycle');
    commands.add(streamCommands(blocking, alarmOf(core)));
    keyspace.addIndex(NewerStreamIndex);
    cron.every(EXPIRY_PERIOD_MS, () => {
      if (keyspace.databases.some(({ data }) => data.index(NewerStreamIndex).dueKey(clock.nowMs))) expiry.start();
    });
    clock.jumped.add(() => {
      while (expireProducers(keyspace));
    });
  },
};

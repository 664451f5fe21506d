import { EventClass } from '../../core/keyspace/event-class.ts';
import type { TypeModule } from '../type-module.ts';
import { streamCommands } from './commands/index.ts';
import { storedStream } from './stored-form.ts';
import { Stream } from './stream.ts';
import { StreamValue } from './stream-value.ts';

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

  attach({ commands, blocking }) {
    commands.add(streamCommands(blocking));
  },
};

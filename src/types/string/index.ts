import { EventClass } from '../../core/keyspace/event-class.ts';
import type { TypeModule } from '../type-module.ts';
import { basicStringCommands } from './commands/basic.ts';
import { bitfieldCommands } from './commands/bitfields.ts';
import { bitmapCommands } from './commands/bitmaps.ts';
import { stringComparingCommands } from './commands/comparing.ts';
import { counterCommands } from './commands/counters.ts';
import { hyperLogLogCommands } from './commands/hyperloglog.ts';
import { lcsCommands } from './commands/lcs.ts';
import { stringSettingCommands } from './commands/setting.ts';
import { storedString } from './stored-form.ts';
import { StringValue, stringEncodingName } from './string-value.ts';

/** Strings, and what is kept in them: counters, bitmaps and HyperLogLogs. */
export const stringType: TypeModule<StringValue> = {
  name: 'string',
  kind: StringValue,
  eventClass: EventClass.String,
  digestNumber: 0,
  stored: storedString,
  encodingName: stringEncodingName,
  digest: (string, digest) => digest.chain(string.bytes),
  survivesRefusal: () => true,

  attach({ commands }) {
    commands.add(basicStringCommands, stringSettingCommands, stringComparingCommands, counterCommands, lcsCommands);
    commands.add(bitmapCommands, bitfieldCommands, hyperLogLogCommands);
  },
};

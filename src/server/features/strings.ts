import { basicStringCommands } from '../../core/commands/strings/basic.ts';
import { bitfieldCommands } from '../../core/commands/strings/bitfields.ts';
import { bitmapCommands } from '../../core/commands/strings/bitmaps.ts';
import { bloomCommands } from '../../core/commands/strings/bloom.ts';
import { stringComparingCommands } from '../../core/commands/strings/comparing.ts';
import { counterCommands } from '../../core/commands/strings/counters.ts';
import { hyperLogLogCommands } from '../../core/commands/strings/hyperloglog.ts';
import { lcsCommands } from '../../core/commands/strings/lcs.ts';
import { stringSettingCommands } from '../../core/commands/strings/setting.ts';
import type { Core } from '../../core/core.ts';

/** Strings, and the types that are kept in them. */
export function attachStrings({ commands }: Core): void {
  commands.add(basicStringCommands);
  commands.add(stringSettingCommands);
  commands.add(stringComparingCommands);
  commands.add(counterCommands);
  commands.add(lcsCommands);
  commands.add(bitmapCommands);
  commands.add(bitfieldCommands);
  commands.add(hyperLogLogCommands);
  commands.add(bloomCommands);
}

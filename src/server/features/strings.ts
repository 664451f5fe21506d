import type { Core } from '../../core/core.ts';
import { basicStringCommands } from '../../types/string/commands/basic.ts';
import { bitfieldCommands } from '../../types/string/commands/bitfields.ts';
import { bitmapCommands } from '../../types/string/commands/bitmaps.ts';
import { bloomCommands } from '../../types/string/commands/bloom.ts';
import { stringComparingCommands } from '../../types/string/commands/comparing.ts';
import { counterCommands } from '../../types/string/commands/counters.ts';
import { hyperLogLogCommands } from '../../types/string/commands/hyperloglog.ts';
import { lcsCommands } from '../../types/string/commands/lcs.ts';
import { stringSettingCommands } from '../../types/string/commands/setting.ts';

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

import { stringMetatable } from '../operators.ts';
import { Table } from '../table.ts';
import { baseLibrary } from './base.ts';
import { bitLibrary } from './bit.ts';
import { Cjson } from './cjson.ts';
import { cmsgpackLibrary } from './cmsgpack.ts';
import { coroutineLibrary } from './coroutine.ts';
import { DEFAULT_JSON_SETTINGS } from './json-settings.ts';
import { freeze, type Library } from './library.ts';
import { mathLibrary, RandomSequence } from './math.ts';
import { stringLibrary } from './string.ts';
import { structLibrary } from './struct.ts';
import { tableLibrary } from './table.ts';

function processorSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** All the libraries, with the little state that they have. */
export class StandardLibraries {
  private readonly random = new RandomSequence();
  private readonly json = new Cjson();

  /** The globals that a script starts with. */
  globalsFor(globals: Table): Library {
    if (!stringMetatable.isReadOnly) stringMetatable.set('__index', Table.ofFields(stringLibrary));
    return {
      ...baseLibrary(globals),
      string: freeze(stringMetatable).get('__index'),
      table: Table.ofFields(tableLibrary),
      math: Table.ofFields(mathLibrary(this.random)),
      coroutine: Table.ofFields(coroutineLibrary()),
      os: Table.ofFields({ clock: processorSeconds }),
      bit: Table.ofFields(bitLibrary),
      struct: Table.ofFields(structLibrary),
      cjson: Table.ofFields(this.json.library),
      cmsgpack: Table.ofFields(cmsgpackLibrary),
    };
  }

  /** Undoes what the last script did to them. */
  reset(): void {
    this.random.forgetSeed();
    this.json.settings = DEFAULT_JSON_SETTINGS;
  }
}

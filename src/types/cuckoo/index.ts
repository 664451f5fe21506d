import type { Config } from '../../config/config.ts';
import { checkCuckooDefaults } from '../../config/directives/probabilistic.ts';
import { Flag } from '../../core/command/command.ts';
import { DEBUGGING, DUMPING, FAST_READING, sketchFamily, sketchType, WRITING } from '../probabilistic/definition.ts';
import {
  cuckooAdd,
  cuckooCompact,
  cuckooCount,
  cuckooDebug,
  cuckooDelete,
  cuckooExists,
  cuckooExistsMany,
  cuckooInfo,
  cuckooInsert,
  cuckooLoadChunk,
  cuckooReserve,
  cuckooScanDump,
  loadCuckoo,
  saveCuckoo,
} from '../probabilistic/probabilistic.lazy.ts';
import { CUCKOO_TYPE_NAME, CuckooValue } from './cuckoo-value.ts';

const declare = (config: Config) =>
  sketchFamily('cf', 'Cuckoo filters', 'cuckoo', [
    {
      name: 'cf.reserve',
      arity: -3,
      ...WRITING,
      isInFast: true,
      syntax: 'key capacity [BUCKETSIZE bucketsize] [MAXITERATIONS maxiterations] [EXPANSION expansion]',
      summary: 'Creates an empty cuckoo filter.',
      run: (call) => cuckooReserve(call, config),
    },
    {
      name: 'cf.add',
      arity: 3,
      ...WRITING,
      syntax: 'key item',
      summary: 'Adds an item to a cuckoo filter, even if it is there already.',
      run: (call) => cuckooAdd(call, config, false),
    },
    {
      name: 'cf.addnx',
      arity: 3,
      ...WRITING,
      syntax: 'key item',
      summary: 'Adds an item to a cuckoo filter, unless it seems to be there.',
      run: (call) => cuckooAdd(call, config, true),
    },
    {
      name: 'cf.insert',
      arity: -4,
      ...WRITING,
      syntax: 'key [CAPACITY capacity] [NOCREATE] ITEMS item [item ...]',
      summary: 'Adds items to a cuckoo filter.',
      run: (call) => cuckooInsert(call, config, false),
    },
    {
      name: 'cf.insertnx',
      arity: -4,
      ...WRITING,
      syntax: 'key [CAPACITY capacity] [NOCREATE] ITEMS item [item ...]',
      summary: 'Adds those items that a cuckoo filter does not seem to have.',
      run: (call) => cuckooInsert(call, config, true),
    },
    {
      name: 'cf.exists',
      arity: 3,
      ...FAST_READING,
      syntax: 'key item',
      summary: 'Tells whether an item may be in a cuckoo filter.',
      run: cuckooExists,
    },
    {
      name: 'cf.mexists',
      arity: -3,
      ...FAST_READING,
      syntax: 'key item [item ...]',
      summary: 'Tells of each item whether it may be in a cuckoo filter.',
      run: cuckooExistsMany,
    },
    {
      name: 'cf.count',
      arity: 3,
      ...FAST_READING,
      syntax: 'key item',
      summary: 'Estimates how many times an item is in a cuckoo filter.',
      run: cuckooCount,
    },
    {
      name: 'cf.del',
      arity: 3,
      ...WRITING,
      flags: Flag.Write | Flag.Fast,
      syntax: 'key item',
      summary: 'Removes an item from a cuckoo filter, once.',
      run: cuckooDelete,
    },
    {
      name: 'cf.compact',
      arity: -1,
      ...DEBUGGING,
      flags: Flag.Readonly | Flag.Fast | Flag.MayReplicate,
      syntax: 'key',
      summary: 'Moves items to the older tables of a cuckoo filter, and frees tables that empty.',
      run: cuckooCompact,
    },
    {
      name: 'cf.info',
      arity: 2,
      ...FAST_READING,
      isInFast: true,
      syntax: 'key',
      summary: 'Gives the dimensions of a cuckoo filter.',
      run: cuckooInfo,
    },
    {
      name: 'cf.debug',
      arity: -1,
      ...DEBUGGING,
      syntax: 'key',
      summary: 'Describes a cuckoo filter in one line.',
      run: cuckooDebug,
    },
    {
      name: 'cf.scandump',
      arity: 3,
      ...DUMPING,
      syntax: 'key iterator',
      summary: 'Gives the next chunk of a cuckoo filter, for CF.LOADCHUNK.',
      run: cuckooScanDump,
    },
    {
      name: 'cf.loadchunk',
      arity: 4,
      ...WRITING,
      syntax: 'key iterator data',
      summary: 'Loads a chunk that CF.SCANDUMP gave.',
      run: cuckooLoadChunk,
    },
  ]);

export const cuckooType = sketchType(CUCKOO_TYPE_NAME, CuckooValue, {
  save: saveCuckoo,
  load: loadCuckoo,
  attach({ commands, config }) {
    commands.add(declare(config));
    config.follow(['cf-bucket-size', 'cf-initial-size'], () =>
      checkCuckooDefaults(config.get('cf-bucket-size'), config.get('cf-initial-size')),
    );
  },
});

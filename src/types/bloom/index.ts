import type { Config } from '../../config/config.ts';
import { DEBUGGING, DUMPING, FAST_READING, sketchFamily, sketchType, WRITING } from '../probabilistic/definition.ts';
import {
  bloomAdd,
  bloomAddMany,
  bloomCount,
  bloomDebug,
  bloomExists,
  bloomExistsMany,
  bloomInfo,
  bloomInsert,
  bloomLoadChunk,
  bloomReserve,
  bloomScanDump,
  loadBloom,
  saveBloom,
} from '../probabilistic/probabilistic.lazy.ts';
import { BLOOM_TYPE_NAME, BloomValue } from './bloom-value.ts';

const declare = (config: Config) =>
  sketchFamily('bf', 'Bloom filters', 'bloom', [
    {
      name: 'bf.reserve',
      arity: -4,
      ...WRITING,
      isInFast: true,
      syntax: 'key error_rate capacity [EXPANSION expansion] [NONSCALING]',
      summary: 'Creates an empty Bloom filter with a chosen error rate and capacity.',
      run: (call) => bloomReserve(call, config),
    },
    {
      name: 'bf.add',
      arity: 3,
      ...WRITING,
      syntax: 'key item',
      summary: 'Adds an item to a Bloom filter, and tells whether it was new.',
      run: (call) => bloomAdd(call, config),
    },
    {
      name: 'bf.madd',
      arity: -3,
      ...WRITING,
      syntax: 'key item [item ...]',
      summary: 'Adds items to a Bloom filter, and tells of each whether it was new.',
      run: (call) => bloomAddMany(call, config),
    },
    {
      name: 'bf.insert',
      arity: -4,
      ...WRITING,
      syntax:
        'key [CAPACITY capacity] [ERROR error] [EXPANSION expansion] [NOCREATE] [NONSCALING] ITEMS item [item ...]',
      summary: 'Adds items to a Bloom filter, and says how to create it if it is missing.',
      run: (call) => bloomInsert(call, config),
    },
    {
      name: 'bf.exists',
      arity: 3,
      ...FAST_READING,
      syntax: 'key item',
      summary: 'Tells whether an item may have been added to a Bloom filter. A no is certain.',
      run: bloomExists,
    },
    {
      name: 'bf.mexists',
      arity: -3,
      ...FAST_READING,
      syntax: 'key item [item ...]',
      summary: 'Tells of each item whether it may have been added to a Bloom filter.',
      run: bloomExistsMany,
    },
    {
      name: 'bf.card',
      arity: 2,
      ...FAST_READING,
      isInFast: true,
      syntax: 'key',
      summary: 'Counts the items that a Bloom filter has taken as new.',
      run: bloomCount,
    },
    {
      name: 'bf.info',
      arity: -2,
      ...FAST_READING,
      isInFast: true,
      syntax: 'key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]',
      summary: 'Gives the dimensions of a Bloom filter.',
      run: bloomInfo,
    },
    {
      name: 'bf.debug',
      arity: -1,
      ...DEBUGGING,
      syntax: 'key',
      summary: 'Describes each layer of a Bloom filter.',
      run: bloomDebug,
    },
    {
      name: 'bf.scandump',
      arity: 3,
      ...DUMPING,
      syntax: 'key iterator',
      summary: 'Gives the next chunk of a Bloom filter, for BF.LOADCHUNK.',
      run: bloomScanDump,
    },
    {
      name: 'bf.loadchunk',
      arity: 4,
      ...WRITING,
      syntax: 'key iterator data',
      summary: 'Loads a chunk that BF.SCANDUMP gave.',
      run: bloomLoadChunk,
    },
  ]);

export const bloomType = sketchType(BLOOM_TYPE_NAME, BloomValue, {
  save: saveBloom,
  load: loadBloom,
  attach: ({ commands, config }) => commands.add(declare(config)),
});

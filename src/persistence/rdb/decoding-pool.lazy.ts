/** The core needs this only for a large dump. */
import { Piscina } from 'piscina';
import type { TypeRegistry } from '../../core/keyspace/type-registry.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import { distPath } from '../../system/programs.ts';
import { ReadAhead } from './read-ahead.ts';

export function startReadAhead(reader: RdbReader, types: TypeRegistry, onFailure: (error: unknown) => void): ReadAhead {
  const pool = new Piscina({
    filename: distPath('decoding-task.cjs'),
    // The stretches follow one another, so a second thread would have nothing to do.
    minThreads: 1,
    maxThreads: 1,
    recordTiming: false,
    resourceLimits: { maxYoungGenerationSizeMb: 3 },
  });
  pool.on('error', onFailure);
  return new ReadAhead(pool, reader, types, onFailure);
}

import type { Directive } from '../directive.ts';
import { clientDirectives } from './clients.ts';
import { clusterDirectives } from './cluster.ts';
import { encodingDirectives } from './encodings.ts';
import { generalDirectives } from './general.ts';
import { inertDirectives } from './inert.ts';
import { keyspaceDirectives } from './keyspace.ts';
import { listDirectives } from './lists.ts';
import { loggingDirectives } from './logging.ts';
import { networkDirectives } from './network.ts';
import { operationsDirectives } from './operations.ts';
import { persistenceDirectives } from './persistence.ts';
import { probabilisticDirectives } from './probabilistic.ts';
import { processDirectives } from './process.ts';
import { rdbDirectives } from './rdb.ts';
import { replicationDirectives } from './replication.ts';
import { scriptingDirectives } from './scripting.ts';
import { searchDirectives } from './search.ts';
import { securityDirectives } from './security.ts';
import { sentinelDirectives } from './sentinel.ts';
import { timeSeriesDirectives } from './time-series.ts';
import { tuningDirectives } from './tuning.ts';

/** The one table that the file reader, CONFIG and the configuration reference share. */
export const directives = {
  ...generalDirectives,
  ...loggingDirectives,
  ...operationsDirectives,
  ...processDirectives,
  ...persistenceDirectives,
  ...inertDirectives,
  ...networkDirectives,
  ...tuningDirectives,
  ...securityDirectives,
  ...clientDirectives,
  ...clusterDirectives,
  ...encodingDirectives,
  ...keyspaceDirectives,
  ...listDirectives,
  ...scriptingDirectives,
  ...replicationDirectives,
  ...rdbDirectives,
  ...sentinelDirectives,
  ...timeSeriesDirectives,
  ...probabilisticDirectives,
  ...searchDirectives,
};

export type DirectiveName = keyof typeof directives;
export type DirectiveValue<Name extends DirectiveName> =
  (typeof directives)[Name] extends Directive<infer T> ? T : never;

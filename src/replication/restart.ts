/** A dump says where in the stream its data stands, so that a restart from it needs no full sync on either side. */

import type { Slice } from '../bytes/slice.ts';
import { Args } from '../core/command/args.ts';
import { Audience, FeedStream } from '../core/command/write-feed.ts';
import type { Core } from '../core/core.ts';
import { StartPhase } from '../core/execution/lifecycle.ts';
import type { Persistence } from '../persistence/persistence.ts';
import { positionFields, readPosition } from './history.ts';
import type { Replication } from './replication.ts';

export function attachRestart(core: Core, replication: Replication, { dumps }: Persistence): void {
  const { history, replicas } = replication;
  dumps.auxFields.provide(() => {
    // Inside a transaction or a script, the data may be ahead of the offset.
    const isAtOffset = core.executor.depth <= 1 && !replication.link?.isChangingData;
    return history.backlog && isAtOffset ? positionFields(history.position) : {};
  });

  // A master leaves out the keys that have expired, and its replicas must be told. If that takes more than a backlog
  // holds, they could not be told anyway.
  const deletions = new FeedStream(Audience.Replicas);
  let isComplete = true;
  const noteExpired = (databaseIndex: number, key: Slice): void => {
    isComplete = deletions.totalBytes <= replicas.backlogLimitBytes;
    if (!isComplete) return;
    deletions.write(databaseIndex, Args.of(['DEL', key]));
    deletions.endUnit(false);
  };
  const resume = (aux: ReadonlyMap<string, string>): void => {
    const position = readPosition(aux);
    if (!position) return;
    history.moveTo(position);
    if (replication.master) return;
    history.lead();
    history.backlog?.append(deletions.take());
    if (!isComplete) history.disown();
  };
  dumps.expiredAtLoad.add(noteExpired);
  dumps.loaded.add(resume);
  core.lifecycle.during(StartPhase.Replicate, () => {
    dumps.expiredAtLoad.remove(noteExpired);
    dumps.loaded.remove(resume);
    deletions.take();
  });
}

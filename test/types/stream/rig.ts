import { createBareCore } from '../../support/bare-core.ts';

/** The `run` of a bare core whose nodes hold three entries. */
export function createRig(clientFlags = 0) {
  const { core, client, run } = createBareCore();
  core.store.limits.streamNodeEntries.value = 3;
  client.flags = clientFlags;
  return run;
}

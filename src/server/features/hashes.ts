import { BackgroundJob } from '../../core/background-job.ts';
import { Args } from '../../core/commands/args.ts';
import { HashAccess } from '../../core/commands/hash-access.ts';
import { hashExpiryCommands } from '../../core/commands/hash-expiry.ts';
import { hashListingCommands } from '../../core/commands/hash-listings.ts';
import { hashCommands } from '../../core/commands/hashes.ts';
import { setAlgebraCommands } from '../../core/commands/set-algebra.ts';
import { setPopCommands } from '../../core/commands/set-pops.ts';
import { setCommands } from '../../core/commands/sets.ts';
import type { Core } from '../../core/core.ts';
import { FieldExpirer } from '../../core/keyspace/field-expirer.ts';
import { Audience } from '../../core/write-feed.ts';

function attachFieldExpiry(core: Core): FieldExpirer {
  const { keyspace, feed, cron, info } = core;
  const expirer = new FieldExpirer(keyspace);
  expirer.expired.add((db, key, fields) => {
    if (feed.isActive) feed.write(db.index, Args.of(['HDEL', key, ...fields]), Audience.All);
  });
  cron.eachTick(new BackgroundJob(core, () => expirer.step(), 'expire-cycle').start);
  core.clock.jumped.add(() => {
    while (expirer.step());
  });
  info.add('stats', () => ({ expired_subkeys: expirer.expiredCount }));
  info.reset.add(() => {
    expirer.expiredCount = 0;
  });
  return expirer;
}

export function attachHashesAndSets(core: Core): void {
  const hashes = new HashAccess(attachFieldExpiry(core));
  core.commands.add(hashCommands(hashes), hashListingCommands(hashes), hashExpiryCommands(hashes));
  core.commands.add(setCommands, setPopCommands, setAlgebraCommands);
}

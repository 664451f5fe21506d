import { Args } from '../../core/command/args.ts';
import { Audience } from '../../core/command/write-feed.ts';
import type { Core } from '../../core/core.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import { HashAccess } from '../../types/hash/commands/access.ts';
import { hashExpiryCommands } from '../../types/hash/commands/expiry.ts';
import { hashCommands } from '../../types/hash/commands/fields.ts';
import { hashListingCommands } from '../../types/hash/commands/listings.ts';
import { FieldExpirer } from '../../types/hash/field-expirer.ts';
import { setAlgebraCommands } from '../../types/set/commands/algebra.ts';
import { setCommands } from '../../types/set/commands/members.ts';
import { setPopCommands } from '../../types/set/commands/pops.ts';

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

import { Args } from '../../core/command/args.ts';
import { Audience } from '../../core/command/write-feed.ts';
import type { Core } from '../../core/core.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import { Digest } from '../../core/keyspace/digest.ts';
import { EventClass } from '../../core/keyspace/event-class.ts';
import { listpackBytesOf } from '../../core/keyspace/packed-values.ts';
import type { TypeModule } from '../type-module.ts';
import { HashAccess } from './commands/access.ts';
import { hashExpiryCommands } from './commands/expiry.ts';
import { hashCommands } from './commands/fields.ts';
import { hashListingCommands } from './commands/listings.ts';
import { FieldExpirer } from './field-expirer.ts';
import { FieldExpiryIndex } from './field-expiry-index.ts';
import { NEVER } from './hash-fields.ts';
import { HashValue } from './hash-value.ts';
import { LargeHash } from './large-hash.ts';
import { HashEncoding } from './packed-hash.ts';
import { storedHash } from './stored-form.ts';

function attachFieldExpiry(core: Core): FieldExpirer {
  const { keyspace, feed, cron, info } = core;
  const expirer = new FieldExpirer(keyspace);
  keyspace.addIndex(FieldExpiryIndex);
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

export const hashType: TypeModule<HashValue> = {
  name: 'hash',
  kind: HashValue,
  eventClass: EventClass.Hash,
  digestNumber: 4,
  stored: storedHash,
  packedBytes: listpackBytesOf,
  unpark: (store, descriptor) => new LargeHash(store, descriptor),
  // With raised thresholds a listpack can be a large block, and it takes a field and its value in two steps.
  survivesRefusal: (record) => record.isLarge,

  encodingName({ isLarge, encoding }) {
    if (isLarge || encoding & HashEncoding.WithLongElement) return 'hashtable';
    return encoding & HashEncoding.WithExpiries ? 'listpackex' : 'listpack';
  },

  digest(hash, digest) {
    hash.forEach((field, value, expiryMs) => {
      const own = new Digest().chain(field).chain(value);
      digest.add((expiryMs === NEVER ? own : own.add('!!hexpire!!')).bytes);
    });
  },

  attach(core) {
    const hashes = new HashAccess(attachFieldExpiry(core));
    core.commands.add(hashCommands(hashes), hashListingCommands(hashes), hashExpiryCommands(hashes));
  },
};

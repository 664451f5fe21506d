import { debugDigests } from '../../admin/debug/digest.ts';
import type { Core } from '../../core/core.ts';
import { debugObject } from '../../keys/object.ts';
import { dumpCommands } from '../../persistence/transfer/dump-commands.ts';
import { migrateCommand } from '../../persistence/transfer/migrate-command.ts';
import { Migrator } from '../../persistence/transfer/migrator.ts';
import { Payloads } from '../../persistence/transfer/payloads.ts';
import { functionDumpCommands } from '../../scripting/function-commands.ts';
import type { Scripting } from './scripting.ts';

/** The commands that carry values and libraries between servers, and compare them. */
export function attachTransfer({ commands, config, debug, identity, info, log }: Core, scripting: Scripting): void {
  const payloads = new Payloads(config.setting('rdbcompression'), log);
  const migrator = new Migrator();
  commands.add(
    ...dumpCommands(payloads),
    migrateCommand({ config, identity, payloads, migrator }),
    functionDumpCommands(scripting, payloads),
  );
  info.add('stats', () => ({
    migrate_cached_sockets: migrator.cachedSocketCount,
    dump_payload_sanitizations: payloads.validatedCount,
  }));
  info.reset.add(() => {
    payloads.validatedCount = 0;
  });
  debug.add(
    ...debugDigests,
    debugObject((record) => payloads.measure(record)),
    {
      name: 'set-skip-checksum-validation',
      arity: 3,
      syntax: '<0 | 1>',
      summary: 'With 1, RESTORE takes a payload whatever its checksum.',
      run({ args, reply }) {
        payloads.verifiesChecksums = args.integer(2) === 0;
        reply.ok();
      },
    },
  );
}

import type { Call } from '../core/command/call.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import type { DebugSubcommand } from '../core/command/debug-table.ts';
import { CommandError, SYNTAX_ERROR } from '../core/command/errors.ts';
import { AofFolder } from './aof/folder.ts';
import { Replay } from './aof/replay.ts';
import { isSystemError } from './disk.ts';
import { LoadError, type LoadSteps } from './loading.ts';
import type { Storage } from './storage.ts';

const NOT_SAVING = new CommandError('ERR Background saving is currently not in progress or scheduled');
const ALREADY_SAVING = new CommandError('ERR Background save already in progress');
const ALREADY_REWRITING = new CommandError('ERR Background append only file rewriting already in progress');
const ALREADY_LOADING = new CommandError('ERR The data is being loaded');
const WRITER_IS_BUSY = new CommandError(
  "ERR Another child process is active (AOF?): can't BGSAVE right now. Use BGSAVE SCHEDULE in order to schedule a " +
    'BGSAVE whenever possible.',
);
const CANNOT_REWRITE = new CommandError(
  "ERR Can't execute an AOF background rewriting. Please check the server logs for more information.",
);
const CANNOT_SAVE = new CommandError('ERR The data could not be saved. Check the server logs.');
const UNKNOWN_RELOAD_OPTION = new CommandError('ERR DEBUG RELOAD only supports the MERGE, NOFLUSH and NOSAVE options.');
const STORING = Flag.Admin | Flag.NoScript | Flag.NoAsyncLoading;

export function persistenceCommands({ dumps, aof, snapshots }: Storage): Family {
  return family({ group: 'server', categories: [] }, [
    {
      name: 'save',
      arity: 1,
      flags: STORING | Flag.NoMulti,
      since: '1.0.0',
      syntax: '',
      summary: 'Writes the dump, while everything else waits.',
      run({ reply }) {
        if (snapshots.isWriting('rdb')) throw ALREADY_SAVING;
        if (!dumps.saveNow()) throw CANNOT_SAVE;
        reply.ok();
      },
    },
    {
      name: 'bgsave',
      arity: -1,
      flags: STORING,
      since: '1.0.0',
      syntax: '[SCHEDULE | CANCEL]',
      summary: 'Writes the dump in the background, with the data as it is now. CANCEL gives that up.',
      run({ args, reply, isNested }) {
        if (args.count === 2 && args.is(1, 'cancel')) {
          if (!dumps.isSaving) throw NOT_SAVING;
          dumps.abort();
          return reply.status('Background saving cancelled');
        }
        if (args.count > 2 || (args.count === 2 && !args.is(1, 'schedule'))) throw SYNTAX_ERROR;
        const { isBusy } = snapshots;
        if (snapshots.isWriting('rdb') || (dumps.isSaving && !isBusy)) throw ALREADY_SAVING;
        if (isBusy && args.count === 1 && !isNested) throw WRITER_IS_BUSY;
        dumps.saveInBackground();
        reply.status(`Background saving ${isBusy || isNested ? 'scheduled' : 'started'}`);
      },
    },
    {
      name: 'lastsave',
      arity: 1,
      flags: Flag.Loading | Flag.Stale | Flag.Fast,
      categories: ['admin', 'dangerous'],
      tips: ['nondeterministic_output'],
      since: '1.0.0',
      syntax: '',
      summary: 'Gives the Unix time at which the dump was last saved.',
      run: ({ reply }) => reply.integer(Math.floor(dumps.lastSaveMs / 1000)),
    },
    {
      name: 'bgrewriteaof',
      arity: 1,
      flags: STORING,
      since: '1.0.0',
      syntax: '',
      summary: 'Replaces the AOF with a short one of the same data, in the background.',
      run({ reply, isNested }) {
        const { isBusy } = snapshots;
        if (snapshots.isWriting('aof')) throw ALREADY_REWRITING;
        if (aof.startRewrite()) throw CANNOT_REWRITE;
        reply.status(`Background append only file rewriting ${isBusy || isNested ? 'scheduled' : 'started'}`);
      },
    },
  ]);
}

function* reloadDump(storage: Storage, options: readonly string[]): LoadSteps {
  const { loading, dumps, snapshots, identity, clock, log } = storage;
  // The loader tells no one of the keys that it replaces.
  if (options.includes('noflush')) snapshots.interrupt('DEBUG RELOAD has changed the data');
  else loading.clear();
  const dropsExpiredBeforeMs = identity.role === 'master' ? clock.nowMs : undefined;
  const replacesKeys = options.includes('merge');
  yield* loading.readFile(dumps.path, (fd) => loading.readRdb(fd, { replacesKeys, dropsExpiredBeforeMs }));
  log.notice('DB reloaded by DEBUG RELOAD');
}

function* reloadAof(storage: Storage): LoadSteps {
  const { aof, loading, disk, config, log } = storage;
  aof.appender?.flush();
  const folder = aof.folder ?? new AofFolder(disk, config);
  if (!aof.folder) folder.read();
  loading.clear();
  yield* new Replay(storage, folder).run();
  log.notice('Append Only File loaded by DEBUG LOADAOF');
}

export function persistenceDebugging(storage: Storage): DebugSubcommand[] {
  const { aof, dumps, loading, log } = storage;

  function reload(call: Call, subject: string, steps: LoadSteps): void {
    call.propagateNothing();
    try {
      loading.runNow(steps);
    } catch (error) {
      if (!(error instanceof LoadError || isSystemError(error))) throw error;
      log.warning(error.message);
      throw new CommandError(`ERR Error trying to load the ${subject}, check server logs.`);
    }
    dumps.startCounting(false);
    call.reply.ok();
  }

  return [
    {
      name: 'reload',
      arity: -2,
      syntax: '[MERGE] [NOFLUSH] [NOSAVE]',
      summary: 'Saves the dump, empties the server and loads the dump. MERGE lets its keys replace others.',
      run(call) {
        const options = call.args.range(2).map((_, index) => call.args.word(index + 2));
        if (!options.every((option) => /^(?:merge|noflush|nosave)$/.test(option))) throw UNKNOWN_RELOAD_OPTION;
        if (loading.isOn) throw ALREADY_LOADING;
        if (!options.includes('nosave') && !dumps.saveNow()) throw CANNOT_SAVE;
        reload(call, 'RDB dump', reloadDump(storage, options));
      },
    },
    {
      name: 'loadaof',
      arity: 2,
      syntax: '',
      summary: 'Empties the server and loads the AOF.',
      run(call) {
        if (loading.isOn) throw ALREADY_LOADING;
        reload(call, 'AOF files', reloadAof(storage));
      },
    },
    {
      name: 'aof-flush-sleep',
      arity: 3,
      syntax: 'microseconds',
      summary: 'Waits so long before each write to the AOF.',
      run({ args, reply }) {
        const delayMs = args.integer(2) / 1000;
        if (aof.appender) aof.appender.flushDelayMs = delayMs;
        reply.ok();
      },
    },
  ];
}

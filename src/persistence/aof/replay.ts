import { readSync } from 'node:fs';
import { performance } from 'node:perf_hooks';
import { type Client, ClientFlag } from '../../core/clients/client.ts';
import { FrameReply } from '../../core/clients/frame-reply.ts';
import { createVoidOutbox } from '../../core/clients/outbox.ts';
import type { Args } from '../../core/command/args.ts';
import { type Command, Flag } from '../../core/command/command.ts';
import { ErrorCounts } from '../../core/command/error-counts.ts';
import { echoed } from '../../core/command/errors.ts';
import type { CommandError, ErrorKind } from '../../core/common/command-error.ts';
import type { Core } from '../../core/core.ts';
import { Stage } from '../../core/execution/gates.ts';
import { attempt, type Disk, reasonOf, writeFile } from '../disk.ts';
import { LoadError, type Loading, type LoadSteps, SLICE_MS } from '../loading.ts';
import { CommandReader, Found, readPieces } from './command-reader.ts';
import type { AofFolder } from './folder.ts';

const RDB_SIGNATURE = /^(?:REDIS|VALKEY)/;
const COMMANDS_PER_LOOK = 64;
/** Redis and Valkey log these when slots move. */
const LOGGED_ADMIN_COMMANDS = ['cluster|syncslots', 'cluster|flushslot'];
const MAX_REPORTED_ERRORS = 10;
/** Errors after which the data would be other than it was. Others, such as a script's, happened the first time too. */
const FATAL_KINDS: readonly ErrorKind[] = ['out-of-memory', 'no-database', 'bad-payload'];

export type ReplayParts = Pick<Core, 'clients' | 'commands' | 'config' | 'executor' | 'log'> & {
  readonly disk: Disk;
  readonly loading: Loading;
};

/** Keeps the errors of a command's reply, and drops the rest. */
class ErrorCatcher extends FrameReply {
  readonly errors: string[] = [];

  protected override writeError(line: string): void {
    this.errors.push(line);
  }
}

/** Loads the files of an AOF. Throws LoadError, and then has changed none of them. */
export class Replay {
  private readonly reply = new ErrorCatcher(new ErrorCounts(), createVoidOutbox(), undefined);
  private path = '';
  private errorCount = 0;
  /** Whether the running command has met an error that is fatal, unless a script deals with it. */
  private hasMetFatal = false;

  constructor(
    private readonly parts: ReplayParts,
    private readonly folder: AofFolder,
  ) {
    this.reply.isAbandoned = true;
  }

  *run(): LoadSteps {
    const { loading, log } = this.parts;
    const { files } = this.folder;
    loading.totalBytes = this.folder.sizeOf(files);
    for (const [index, file] of files.entries()) {
      this.path = this.folder.pathOf(file);
      const isLast = this.folder.sizeOf(files.slice(index + 1)) === 0;
      yield* loading.readFile(this.path, (fd) => this.loadFile(fd, isLast));
    }
    log.notice(`DB loaded from append only file: ${loading.elapsedSeconds.toFixed(3)} seconds`);
  }

  private *loadFile(fd: number, isLast: boolean): LoadSteps {
    const { loading, clients } = this.parts;
    const startBytes = loading.loadedBytes;
    const head = Buffer.alloc('VALKEY'.length);
    readSync(fd, head, 0, head.length, 0);
    const origin = RDB_SIGNATURE.test(head.toString('latin1')) ? (yield* loading.readRdb(fd)).reader.offset : 0;
    const reader = new CommandReader(fd, origin);
    const client = clients.createInternal(ClientFlag.Loader);
    client.reply = this.reply;
    let wholeBytes = origin;
    let sliceEndMs = performance.now() + SLICE_MS;
    let found = reader.next();
    this.parts.executor.failed.add(this.noteFailure);
    try {
      for (let count = 1; found === Found.Command; found = reader.next(), count++) {
        this.runCommand(client, reader.args, wholeBytes);
        if (!client.transaction) wholeBytes = reader.offset;
        if (count % COMMANDS_PER_LOOK !== 0) continue;
        const { keyDelayMs } = loading;
        if (keyDelayMs === 0 && performance.now() < sliceEndMs) continue;
        loading.loadedBytes = startBytes + reader.offset;
        yield keyDelayMs * COMMANDS_PER_LOOK;
        sliceEndMs = performance.now() + SLICE_MS;
      }
      if (found !== Found.End || client.transaction) this.dealWithTail(fd, reader, { found, wholeBytes, isLast });
    } finally {
      this.parts.executor.failed.remove(this.noteFailure);
      clients.forget(client);
    }
    loading.loadedBytes = startBytes + reader.sizeBytes;
  }

  private runCommand(client: Client, args: Args, offset: number): void {
    const { executor } = this.parts;
    const command = this.findCommand(args, offset);
    const isQueued = executor.gates.checkStage(Stage.Transaction, client, command, args) !== undefined;
    this.hasMetFatal = false;
    if (!isQueued) executor.runUnit(client, command, args);
    if (this.reply.errors.length === 0) return;
    for (const error of this.reply.errors.splice(0)) {
      const message = `'${command.name}' failed ${this.place(offset)}: ${this.parts.log.errorReply(error)}`;
      if (this.hasMetFatal) throw new LoadError(message);
      if (this.errorCount++ < MAX_REPORTED_ERRORS) this.parts.log.warning(message);
    }
  }

  /** A syntax error outside a script means that the command has an option which this server lacks. */
  private readonly noteFailure = ({ flags }: Client, { kind }: CommandError): void => {
    if (FATAL_KINDS.includes(kind) || (kind === 'syntax' && !(flags & ClientFlag.Script))) this.hasMetFatal = true;
  };

  /** The server logs some writes under their own names, whatever `rename-command` has made of them. */
  private findCommand(args: Args, offset: number): Command {
    const { commands } = this.parts;
    const command = commands.find(args) ?? commands.resolve(commands.named(args.word(0)), args);
    if (!command) throw new LoadError(`Unknown command '${echoed(args.bytes(0))}' ${this.place(offset)}`);
    if (command.accepts(args.count) && (!(command.flags & Flag.Admin) || LOGGED_ADMIN_COMMANDS.includes(command.name)))
      return command;
    throw new LoadError(`Bad file format ${this.place(offset)}: no server logs this form of '${command.name}'`);
  }

  private place(offset: number): string {
    return `reading the append only file ${this.path} at offset ${offset}`;
  }

  private dealWithTail(fd: number, reader: CommandReader, tail: { found: Found; wholeBytes: number; isLast: boolean }) {
    const { config } = this.parts;
    const { found, wholeBytes, isLast } = tail;
    const isDamaged = found === Found.Damage;
    const mayCut = isDamaged
      ? reader.sizeBytes - wholeBytes <= config.get('aof-load-corrupt-tail-max-size')
      : config.get('aof-load-truncated');
    if (mayCut && isLast) {
      this.cutOff(fd, wholeBytes, reader.sizeBytes);
    } else {
      const fault = isDamaged ? 'Bad file format' : 'Unexpected end of file';
      const advice = isLast ? "Keep a copy, and repair it with 'redis-check-aof --fix'" : 'It is not the last file';
      throw new LoadError(`${fault} ${this.place(reader.offset)}. ${advice}`);
    }
  }

  /** A damaged length looks just like a torn tail, so what is cut off is kept. */
  private cutOff(fd: number, wholeBytes: number, sizeBytes: number): void {
    const { disk, log } = this.parts;
    const keptPath = `${this.path}.torn`;
    const error = attempt(() => writeFile(disk, keptPath, readPieces(fd, wholeBytes)));
    const file = disk.open(this.path);
    try {
      disk.truncate(file, wholeBytes);
      disk.sync(file);
    } finally {
      disk.close(file);
    }
    const fate = error ? `could not be kept: ${reasonOf(error)}` : `are kept in ${keptPath}`;
    log.warning(
      `${this.path} did not end with a whole command or transaction, and was truncated at offset ${wholeBytes}. ` +
        `The ${sizeBytes - wholeBytes} bytes after that ${fate}`,
    );
  }
}

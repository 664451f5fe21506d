import { type Client, ClientFlag } from '../core/clients/client.ts';
import { type Command, Flag } from '../core/command/command.ts';
import type { CommandError, ErrorKind } from '../core/common/command-error.ts';
import type { Core } from '../core/core.ts';
import { Stage } from '../core/execution/gates.ts';
import type { Protocol } from '../protocol/resp.ts';
import { apiError, errorTable } from './error-tables.ts';
import { ScriptFlag } from './flags.ts';
import type { Arguments } from './lua/arguments.ts';
import { ensureHeadroomInCall } from './lua/calls.ts';
import { LuaError } from './lua/errors.ts';
import { spend } from './lua/meter.ts';
import type { Value } from './lua/values.ts';
import { LuaReply } from './lua-reply.ts';
import { LuaRequest } from './lua-request.ts';

export type ScriptClientParts = Pick<Core, 'clients' | 'commands' | 'config' | 'errorCounts' | 'executor'>;

/** A command can take any time, so the clock is read after every few. */
const TICKS_PER_COMMAND = 100;
const INHERITED_FLAGS = ClientFlag.Asking | ClientFlag.ReadOnly | ClientFlag.Master | ClientFlag.Loader;

/** A script cannot follow a redirection, so it is told of one in other words. */
function wordClusterRefusal({ kind, message }: CommandError, { name }: Command): string {
  const words: Partial<Record<ErrorKind, string>> = {
    redirected: 'ERR Script attempted to access a non local key in a cluster node',
    'cross-slot': `ERR Command '${name}' in script attempted to access keys that don't hash to the same slot`,
    'slot-moving': `ERR Unable to execute command '${name}' in script because undeclared keys were accessed during rehashing of the slot`,
    'slot-unserved': 'ERR Script attempted to access a slot not served',
    'cluster-read-only': 'ERR Script attempted to execute a write command while the cluster is down and readonly',
    'cluster-down': 'ERR Script attempted to execute a command while the cluster is down',
  };
  return words[kind] ?? message;
}

/** What comes from a master or the AOF has happened already, and cannot be refused. */
export function isObeyed({ flags }: Client): boolean {
  return (flags & (ClientFlag.Master | ClientFlag.Loader)) !== 0;
}

/** Runs the commands of scripts, with the rights of whoever called the script. */
export class ScriptClient {
  readonly client: Client;
  readonly request: LuaRequest;
  /** Whether the script has run a write command. It must then run to its end, for there is no undoing it. */
  hasWritten = false;
  /** For DEBUG: lets scripts run the commands that are marked as not for them. */
  allowsAnyCommand = false;
  private flags = ScriptFlag.None;
  private readonly reply: LuaReply;

  constructor(private readonly parts: ScriptClientParts) {
    this.client = parts.clients.createInternal(ClientFlag.Script);
    this.reply = new LuaReply(parts.errorCounts, parts.config.setting('lua-memory-limit'));
    this.client.reply = this.reply;
    this.request = new LuaRequest(parts.commands);
  }

  get isObeyed(): boolean {
    return isObeyed(this.client);
  }

  /** Starts a script. */
  actFor(caller: Client, flags: ScriptFlag): void {
    const { client } = this;
    client.db = caller.db;
    client.userName = caller.userName;
    client.flags = ClientFlag.Script | (caller.flags & INHERITED_FLAGS);
    if (!(flags & (ScriptFlag.Undeclared | ScriptFlag.AllowCrossSlotKeys))) client.flags |= ClientFlag.SingleSlot;
    this.useProtocol(2);
    this.flags = flags;
    this.hasWritten = false;
  }

  useProtocol(protocol: Protocol): void {
    this.client.output.protocol = this.reply.protocol = protocol;
  }

  /** `redis.call`, which throws an error reply, and `redis.pcall`, which returns it. */
  readonly call = (values: Arguments, throwsErrors: boolean): Value => {
    const { client, reply, request } = this;
    ensureHeadroomInCall();
    spend(TICKS_PER_COMMAND);
    const complaint = request.take(values);
    if (complaint !== undefined) {
      if (throwsErrors) throw apiError(complaint);
      return errorTable(`ERR ${complaint}`);
    }
    const { command, args } = request;
    const refusal = command !== undefined ? this.refusalOf(command) : 'ERR Unknown Redis command called from script';
    if (refusal !== undefined) {
      if (command !== undefined) command.stats.rejectedCalls++;
      reply.error(refusal);
    } else if (command !== undefined) {
      client.lastCommand = command;
      this.parts.executor.invoke(client, command, args);
    }
    request.dropIfLong();
    const isThrown = throwsErrors && reply.isError;
    const result = reply.take();
    if (isThrown) throw new LuaError(result);
    return result;
  };

  /** `redis.acl_check_cmd`. */
  isPermitted(values: Arguments): boolean {
    const complaint = this.request.take(values);
    if (complaint !== undefined) throw apiError(complaint);
    const { command, args } = this.request;
    if (command === undefined) throw apiError('Invalid command passed to redis.acl_check_cmd()');
    if (!command.accepts(values.length)) throw apiError('Wrong number of args for redis.acl_check_cmd()');
    return this.parts.clients.authority.permits(this.client, command, args);
  }

  private objectionAt(stage: Stage, command: Command): CommandError | undefined {
    if (this.isObeyed) return undefined;
    const outcome = this.parts.executor.gates.checkStage(stage, this.client, command, this.request.args);
    return typeof outcome === 'object' ? outcome : undefined;
  }

  private refusalOf(command: Command): string | undefined {
    if (!command.accepts(this.request.args.count)) return 'ERR Wrong number of args calling Redis command from script';
    if (command.flags & Flag.NoScript && !this.allowsAnyCommand)
      return 'ERR This Redis command is not allowed from script';
    if (this.objectionAt(Stage.Stale, command) !== undefined)
      return 'ERR Can not execute the command on a stale replica';
    const denial = this.objectionAt(Stage.Permissions, command);
    if (denial !== undefined) return `ERR ACL failure in script: ${denial.message.replace(/^NOPERM /, '')}`;
    const writeRefusal =
      command.flags & (Flag.Write | Flag.MayReplicate | Flag.DenyOom) && this.refusalToWrite(command);
    if (writeRefusal) return writeRefusal;
    const redirection = this.objectionAt(Stage.Cluster, command);
    if (redirection !== undefined) return wordClusterRefusal(redirection, command);
    if (command.flags & Flag.Write) this.hasWritten = true;
    return undefined;
  }

  /** The state of the server can stop a script's first write, but no later one. */
  private refusalToWrite(command: Command): string | undefined {
    if (this.flags & ScriptFlag.NoWrites && command.flags & (Flag.Write | Flag.MayReplicate)) {
      return 'ERR Write commands are not allowed from read-only scripts.';
    }
    if (this.hasWritten) return undefined;
    return (
      this.objectionAt(Stage.ReadOnly, command) ??
      this.objectionAt(Stage.Disk, command) ??
      this.objectionAt(Stage.Replicas, command) ??
      (this.flags & ScriptFlag.AllowOom ? undefined : this.objectionAt(Stage.Memory, command))
    )?.message;
  }
}

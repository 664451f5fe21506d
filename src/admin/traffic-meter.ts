/** The bytes that single commands take on the network, for the features that rank or log commands by that. */

import type { Client } from '../core/clients/client.ts';
import { ClientFlag } from '../core/clients/client.ts';
import type { Args } from '../core/command/args.ts';
import type { Command } from '../core/command/command.ts';
import { Hook } from '../core/common/hook.ts';
import type { Executor } from '../core/execution/executor.ts';

/** "$", or "*", and two line ends. */
const BULK_FRAMING_BYTES = 5;
const HEADER_FRAMING_BYTES = 3;

function requestBytesOf(args: Args): number {
  let sizeBytes = HEADER_FRAMING_BYTES + String(args.count).length;
  for (const { length } of args.range(0)) sizeBytes += BULK_FRAMING_BYTES + String(length).length + length;
  return sizeBytes;
}

export type TrafficListener = (client: Client, command: Command, args: Args, traffic: Traffic) => void;

export interface Traffic {
  readonly requestBytes: number;
  /** Measured before it is encoded, which may differ from RESP by a few bytes for each element. */
  readonly replyBytes: number;
  readonly microseconds: number;
}

/** It tells of each command that a client sent, also inside a transaction, but not of those that a script runs. */
export class TrafficMeter {
  private readonly measured = new Hook<Client, Command, Args, Traffic>();
  /** Where the reply to the running command began. */
  private markBytes = 0;

  constructor(private readonly executor: Executor) {}

  /** Nothing is measured while there is no listener. */
  toggle(listener: TrafficListener, isOn: boolean): void {
    const { executor, measured } = this;
    measured.toggle(listener, isOn);
    executor.beforeUnit.toggle(this.mark, !measured.isEmpty);
    executor.afterSlowCommand.toggle(this.measure, !measured.isEmpty);
    executor.timer.setThreshold(this, measured.isEmpty ? Number.POSITIVE_INFINITY : 0);
    if (executor.currentClient) this.mark(executor.currentClient);
  }

  private readonly mark = (client: Client): void => {
    this.markBytes = client.output.outbox.writer.writtenBytes;
  };

  private readonly measure = (client: Client, command: Command, args: Args, microseconds: number): void => {
    if (client.flags & (ClientFlag.Script | ClientFlag.Loader)) return;
    // A command that is answered after it has blocked is outside any unit.
    const replyBytes =
      client === this.executor.currentClient ? client.output.outbox.writer.writtenBytes - this.markBytes : 0;
    this.markBytes += replyBytes;
    this.measured.emit(client, command, args, { requestBytes: requestBytesOf(args), replyBytes, microseconds });
  };
}

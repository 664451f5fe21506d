import { Op } from '../../protocol/reply-frame.ts';
import type { ErrorCounts } from '../command/error-counts.ts';
import type { Reply } from '../command/reply.ts';
import { FrameReply } from './frame-reply.ts';
import { Outbox } from './outbox.ts';

let lastSerial = 0;

/** A message for many clients. It crosses each ring once, and is encoded there once for each protocol. */
export class SharedMessage {
  private readonly draft: FrameReply;
  private serial = 0;

  constructor(errorCounts: ErrorCounts) {
    this.draft = new FrameReply(errorCounts, new Outbox(() => {}), undefined);
  }

  get sizeBytes(): number {
    return this.draft.outbox.waitingBytes;
  }

  /** Starts over, and returns where to write the next message. It must not depend on the protocol. */
  compose(): Reply {
    this.draft.outbox.publish(() => true);
    return this.extend();
  }

  /** Where to write more of the message. */
  extend(): Reply {
    this.serial = ++lastSerial;
    return this.draft;
  }

  sendTo(output: FrameReply): void {
    const { outbox, addressee } = output;
    const writer = output.writer();
    const bytesBefore = writer.writtenBytes;
    outbox.share(this.draft.writer(), this.serial);
    // Each receiver gets a copy in the end, so each is charged for one, and not only the first.
    if (addressee !== undefined && writer.writtenBytes === bytesBefore) addressee.queuedBytes += this.sizeBytes;
    writer.op(Op.DeliverShared);
  }
}

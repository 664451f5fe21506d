// The core thread's work for a command, with no sockets and no rings: parsed batches in, reply frames out.
import { ByteBuffer } from '../../src/bytes/byte-buffer.ts';
import { SlicePool } from '../../src/bytes/slice.ts';
import { Config } from '../../src/config/config.ts';
import { createCore } from '../../src/core/core.ts';
import { Log } from '../../src/log/log.ts';
import { CommandIndex } from '../../src/protocol/command-index.ts';
import type { RequestBatch } from '../../src/protocol/request-batch.ts';
import { ParseProgress } from '../../src/protocol/request-parser.ts';
import { Doorbell } from '../../src/ring/doorbell.ts';
import { attachFeatures } from '../../src/server/features/index.ts';
import { encode } from '../lib/load.js';

const PIPELINE = 16;
const PEER = { transport: 'unix', remoteHost: '', remotePort: 0, localHost: '', localPort: 0, descriptor: -1 } as const;

export class BareCore {
  private readonly core = createCore({
    config: new Config(),
    log: new Log(''),
    hashSecret: [1, 2],
    seed: 1,
    bell: Doorbell.allocate(),
    links: [],
    setStuck: () => {},
    exit: () => process.exit(1),
  });

  constructor() {
    attachFeatures(this.core);
    const { parser } = this.core.loop.host;
    parser.commands = new CommandIndex(this.core.commands.outline());
    parser.maxBulkBytes = 2 ** 20;
    this.core.loop.ports[0].opened(0, 1, PEER);
  }

  /** Parses `count` commands, and returns a function that runs the next `commandsPerCall` of them, round and round. */
  prepare(count: number, commandFor: (number: number) => unknown[], commandsPerCall = count): () => void {
    const { host, ports } = this.core.loop;
    const pool = new SlicePool();
    const progress = Object.assign(new ParseProgress(), { isRestricted: false });
    const input = new ByteBuffer();
    const batches: { batch: RequestBatch; row: number }[] = [];
    for (let number = 0; number < count; number += PIPELINE) {
      input.clear();
      for (let index = 0; index < PIPELINE; index++) input.appendText(encode(commandFor(number + index)));
      const batch = host.parser.parse(input.region, input.length, progress).copy(pool);
      batches.push({ batch, row: batch.row });
    }
    let next = 0;
    const discard = () => true;
    return () => {
      for (let done = 0; done < commandsPerCall; done += PIPELINE) {
        const { batch, row } = batches[next++ % batches.length];
        batch.row = row;
        ports[0].received(0, batch);
        ports[0].outbox.publish(discard);
      }
    };
  }
}

/** The entry point of the writer process. Its input ends when the server does, however that happens, and so does it. */

import { readSync, writeSync } from 'node:fs';
import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { attempt } from '../disk.ts';
import { realDisk } from '../real-disk.ts';
import { encodeMessage } from './codec.ts';
import { FRAME_HEADER_BYTES, FRAME_LENGTH_AT } from './messages.ts';
import { Writer } from './writer.ts';

const STANDARD_INPUT = 0;
const STANDARD_OUTPUT = 1;

const input = new ByteBuffer();
const writer = new Writer(realDisk, (outcome) => attempt(() => writeSync(STANDARD_OUTPUT, encodeMessage(outcome))));

/** Returns false at the end of the input. */
function read(sizeBytes: number): boolean {
  input.clear();
  input.extend(sizeBytes);
  for (let done = 0; done < sizeBytes; ) {
    let readBytes = 0;
    const error = attempt(() => {
      readBytes = readSync(STANDARD_INPUT, input.region.bytes, done, Math.min(sizeBytes - done, 2 ** 30), null);
    });
    if (readBytes === 0 && error?.code !== 'EINTR') return false;
    done += readBytes;
  }
  return true;
}

// On Windows the title is that of the console, which is the server's.
if (process.platform !== 'win32') process.title = 'redthread-writer';
// A terminal or log rotation sends these to the whole group of processes, and the server decides what they mean.
for (const signal of ['SIGINT', 'SIGBREAK', 'SIGHUP', 'SIGUSR1']) process.on(signal, () => {});

while (read(FRAME_HEADER_BYTES)) {
  const { view } = input.region;
  const kind = view.getUint8(0);
  if (!read(view.getUint32(FRAME_LENGTH_AT, true))) break;
  writer.receive(kind, input.toSlice());
}
writer.abort();

// Both sides of the loan on one thread, with a real listener between them.
import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Config } from '../../src/config/config.ts';
import { ListenerBorrower, lendListeners } from '../../src/io-workers/listener-loan.ts';
import { handleOf } from '../../src/io-workers/node-internals/handles.ts';
import { Listeners } from '../../src/server/listeners.ts';
import { freePort, waitFor } from '../support/process.ts';

test.runIf(process.platform === 'linux')('listeners go to and fro without refusing a connection', async () => {
  const port = await freePort();
  let acceptor;
  const listeners = new Listeners((socket) => {
    acceptor = 'lender';
    socket.destroy();
  }, expect.unreachable);
  await listeners.listen({ transport: 'tcp', backlog: 511, addresses: ['127.0.0.1'], port });
  const { invitation } = lendListeners({
    handles: () => listeners.serversOf('tcp').map(handleOf),
    close: () => listeners.close('tcp'),
    reopen: ([handle]) => listeners.adopt('tcp', handle, 511),
  });
  const borrower = new ListenerBorrower(invitation, new Config(), (handle) => {
    acceptor = 'borrower';
    handle.close();
  });
  onTestFinished(() => listeners.closeAll());
  const visit = () => once(connect(port, '127.0.0.1').resume(), 'close').then(() => acceptor);

  for (let round = 0; round < 3; round++) {
    await waitFor(async () => {
      borrower.borrow();
      return (await visit()) === 'borrower' && listeners.serversOf('tcp').length === 0;
    });
    borrower.giveBack();
    expect(await visit()).toBe('lender');
  }
});

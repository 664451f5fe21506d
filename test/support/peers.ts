// Real servers, for `npm run test:interop` alone.
import { peerProgram } from '../../scripts/peers.js';
import { startServer } from './process.ts';

export { peerProgram };

/** `peer` is redis6, redis72, redis74, redis8 or valkey9. */
export function startPeer(peer, args = [], options = {}) {
  return startServer(args, { command: [peerProgram(peer)], defaults: ['--save', ''], ...options });
}

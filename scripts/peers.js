// The real servers that the interop tests and the benchmark compare against.
//   node scripts/peers.js [name…]     installs them from conda-forge with micromamba, and prints their folders
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const PACKAGES = {
  redis6: 'redis-server=6.2',
  redis72: 'redis-server=7.2',
  redis74: 'redis-server=7.4',
  redis8: 'redis-server=8.8.0',
  valkey9: 'valkey-server=9.1.0',
};

const prefixOf = (peer) => join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'redthread', 'peers', peer);

/** The path of a peer's program, such as `redis-cli`, or undefined if the peer is not installed. */
export function findPeerProgram(peer, program = 'redis-server') {
  const path = join(prefixOf(peer), 'bin', program);
  return existsSync(path) ? path : undefined;
}

export function peerProgram(peer, program = 'redis-server') {
  const path = findPeerProgram(peer, program);
  if (!path) throw new Error(`${peer} is not installed. Run: node scripts/peers.js ${peer}`);
  return path;
}

if (process.argv[1] === import.meta.filename && process.argv[1].endsWith('peers.js')) {
  for (const peer of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PACKAGES)) {
    if (!Object.hasOwn(PACKAGES, peer)) throw new Error(`The peers are: ${Object.keys(PACKAGES).join(', ')}`);
    if (!findPeerProgram(peer)) {
      const args = ['create', '-q', '-y', '-p', prefixOf(peer), '-c', 'conda-forge', PACKAGES[peer]];
      execFileSync('micromamba', args, { stdio: 'inherit' });
    }
    console.log(join(prefixOf(peer), 'bin'));
  }
}

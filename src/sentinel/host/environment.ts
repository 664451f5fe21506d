import { lookup } from 'node:dns';
import { Slice } from '../../bytes/slice.ts';
import { decodeUtf8 } from '../../bytes/text.ts';
import { rewriteConfigFile } from '../../config/rewrite.ts';
import { linkOptions, openLink } from '../../connection/outgoing-link.ts';
import type { Core } from '../../core/core.ts';
import type { Environment, Network } from '../environment.ts';
import { undoIncluded } from '../statements.ts';
import { scriptRunner } from './script-runner.ts';
import { SocketConnection } from './socket-connection.ts';

function socketNetwork({ config, log }: Core): Network {
  return {
    connect: (ip, port, listener) =>
      new SocketConnection(openLink(ip, port, linkOptions(config, 'tls-replication')), listener, log),
    lookUp(host, done) {
      // A server that is bound to one family alone is most often bound to IPv4.
      lookup(host, { all: true }, (error, found) =>
        done(error ? [] : found.sort((one, other) => one.family - other.family).map(({ address }) => address)),
      );
    },
    get ownPort() {
      return (config.get('tls-replication') && config.get('tls-port')) || config.get('port');
    },
    get ownPassword() {
      return config.get('requirepass').text;
    },
  };
}

/** The real world, as a running server reaches it. */
export function serverEnvironment(core: Core): Environment {
  const { config, log, pubsub, random } = core;
  const warnOfRemoved = (name: string): void =>
    log.warning(`An included file still names the master ${decodeUtf8(name)}. Remove that before the next start.`);
  return {
    random,
    network: socketNetwork(core),
    scripts: scriptRunner(config),
    readClock: Date.now,
    save(statements) {
      config.setting('sentinel').describe = (included) => [
        ...statements,
        ...undoIncluded(statements, included, warnOfRemoved),
      ];
      rewriteConfigFile(config);
    },
    log: (level, message) => log.write(level, decodeUtf8(message)),
    publish: (channel, message) => pubsub.publish(Slice.of(channel), Slice.of(message)),
    crash() {
      throw new Error('A crash that SENTINEL SIMULATE-FAILURE asked for');
    },
  };
}

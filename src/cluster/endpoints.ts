import type { Config } from '../config/config.ts';
import type { Client } from '../core/clients/client.ts';
import type { Address } from './bus/message.ts';
import { BUS_PORT_OFFSET, type ClusterNode, MAX_PORT } from './member/node.ts';

/** Turns the configuration into an Address, and an Address into what a client or a replica should connect to. */
export class Endpoints {
  /** The port on which this node's bus listens. It stays there when the port for clients changes. */
  readonly busPort: number;

  constructor(private readonly config: Config) {
    const clientPort = config.get(config.get('tls-cluster') ? 'tls-port' : 'port');
    this.busPort = config.get('cluster-port') || clientPort + BUS_PORT_OFFSET;
  }

  get announced(): Address {
    const { config } = this;
    const tcpPort = config.get('cluster-announce-port') || config.get('port');
    const tlsPort = config.get('cluster-announce-tls-port') || config.get('tls-port');
    const [port, otherPort] = config.get('tls-cluster') ? [tlsPort, tcpPort] : [tcpPort, tlsPort];
    const busPort = config.get('cluster-announce-bus-port') || Math.min(this.busPort, MAX_PORT);
    return { ip: config.get('cluster-announce-ip'), port, otherPort, busPort };
  }

  portOf(address: Address, isSecure: boolean): number {
    return isSecure === this.config.get('tls-cluster') ? address.port : address.otherPort;
  }

  /** A client is told the port of the kind that it is using itself. */
  portFor({ peer }: Client, { address }: ClusterNode): number {
    return peer ? this.portOf(address, peer.transport === 'tls') : address.port;
  }

  /** Empty means that a client should use the host that it is talking to. */
  hostOf(node: ClusterNode): string {
    const type = this.config.get('cluster-preferred-endpoint-type');
    if (type === 'hostname') return node.hostname || '?';
    return type === 'ip' ? node.address.ip : '';
  }
}

import type { Socket } from 'node:net';
import { linkWatch } from '../../../connection/outgoing-link.ts';

/**
 * Cuts this server's links to other nodes of its topology, which it knows by their ports. Every link is opened by one of
 * its two ends, so a partition is whole once each side has cut those that it opens.
 */
export class Partition {
  private readonly links = new Map<Socket, number>();

  constructor(private unreachablePorts: readonly number[]) {
    linkWatch.onOpened = (socket, port) => {
      this.links.set(socket, port);
      socket.once('close', () => this.links.delete(socket));
      this.review(socket, port);
    };
  }

  cut(ports: readonly number[]): void {
    this.unreachablePorts = ports;
    for (const [socket, port] of this.links) this.review(socket, port);
  }

  private review(socket: Socket, port: number): void {
    if (this.unreachablePorts.includes(port)) socket.destroy(new Error('No route to host'));
  }
}

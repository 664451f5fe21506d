/**
 * The message with which a Sentinel makes itself and its view of one master known:
 *
 *     host,port,id,current epoch,master's name,master's host,master's port,master's config epoch
 */
import { type Address, parseAddress } from './addresses.ts';
import { parseWhole } from './options.ts';

export const HELLO_CHANNEL = '__sentinel__:hello';
export const SENTINEL_ID = /^[!-+\--~]{40}$/;
/** The highest epoch that is taken from others. It leaves room to count on exactly. */
export const MAX_EPOCH = 2 ** 52;
const FIELD_COUNT = 8;

export interface Hello {
  readonly sender: Address;
  readonly senderId: string;
  readonly epoch: number;
  readonly masterName: string;
  readonly master: Address;
  readonly configEpoch: number;
}

export function formatHello({ sender, senderId, epoch, masterName, master, configEpoch }: Hello): string {
  return [sender.host, sender.port, senderId, epoch, masterName, master.host, master.port, configEpoch].join(',');
}

export function parseHello(text: string): Hello | undefined {
  const fields = text.split(',', FIELD_COUNT + 1);
  if (fields.length !== FIELD_COUNT) return undefined;
  const [host, port, senderId, epochText, masterName, masterHost, masterPort, configEpochText] = fields;
  const sender = parseAddress(host, port);
  const master = parseAddress(masterHost, masterPort);
  const epoch = parseWhole(epochText, 0, MAX_EPOCH);
  const configEpoch = parseWhole(configEpochText, 0, MAX_EPOCH);
  if (!sender || !master || epoch === undefined || configEpoch === undefined) return undefined;
  return SENTINEL_ID.test(senderId) ? { sender, senderId, epoch, masterName, master, configEpoch } : undefined;
}

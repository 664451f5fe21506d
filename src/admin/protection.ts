import type { Protection } from '../config/directives/security.ts';
import type { Client } from '../core/clients/client.ts';

export function allows(protection: Protection, client: Client): boolean {
  return protection === 'yes' || (protection === 'local' && client.isLocal);
}

import type { Findings } from '../findings.ts';
import type { Model } from '../model.ts';
import type { RemoteServer } from '../remote/remote-server.ts';

/** What every part of the check is given. */
export interface Inspection {
  /** The server that is to be replaced. */
  readonly server: RemoteServer;
  readonly model: Model;
  readonly findings: Findings;
}

import { type Address, parseAddress } from './addresses.ts';

const DEFAULT_PRIORITY = 100;

/** What Sentinel takes from a server's INFO. */
export interface Report {
  readonly runId: string;
  readonly role: 'master' | 'slave';
  readonly replicas: readonly Address[];
  /** Whom it replicates, if anyone. */
  readonly master: Address | undefined;
  readonly isLinkUp: boolean;
  /** 0 while the link to its master is up, and negative if it never was. */
  readonly linkDownMs: number;
  readonly priority: number;
  readonly offset: number;
  /** Whether clients may be told of it. */
  readonly isAnnounced: boolean;
}

/** The pairs among `items`, each split at its first `separator`. */
function toFields(items: readonly string[], separator: string): Map<string, string> {
  const fields = new Map<string, string>();
  for (const item of items) {
    const at = item.indexOf(separator);
    if (at > 0) fields.set(item.slice(0, at), item.slice(at + 1));
  }
  return fields;
}

function parseReplica(value: string): Address[] {
  const fields = toFields(value.split(','), '=');
  const address = parseAddress(fields.get('ip') ?? '', fields.get('port') ?? '');
  return address ? [address] : [];
}

/** A replica that has become a master no longer gives its priority or its offset, and `before` stands in for them. */
export function parseReport(info: string, before?: Report): Report {
  const fields = toFields(info.split('\r\n'), ':');
  const numberOr = (name: string, fallback: number): number => {
    const value = Number(fields.get(name));
    return Number.isInteger(value) ? value : fallback;
  };
  const runId = fields.get('run_id') ?? '';
  return {
    runId,
    role: fields.get('role') === 'master' ? 'master' : 'slave',
    replicas: [...fields].flatMap(([name, value]) => (/^slave\d+$/.test(name) ? parseReplica(value) : [])),
    master: parseAddress(fields.get('master_host') ?? '', fields.get('master_port') ?? ''),
    isLinkUp: fields.get('master_link_status') === 'up',
    linkDownMs: numberOr('master_link_down_since_seconds', 0) * 1000,
    priority: numberOr('slave_priority', before?.priority ?? DEFAULT_PRIORITY),
    offset: numberOr('slave_repl_offset', before?.runId === runId ? before.offset : 0),
    isAnnounced: numberOr('replica_announced', Number(before?.isAnnounced ?? true)) !== 0,
  };
}

/**
 * What becomes of an AOF when a new lineage takes its place. It is removed only if the data in memory has come from
 * its very end. Any other may have the last copy of some writes, and is kept: one beside a restored backup, for
 * example, or another server's that was never loaded.
 *
 * The descent outlasts a restart, because a dump that is saved while the AOF is off names the end that it follows.
 */
import { basename, join } from 'node:path';
import type { Log } from '../../log/log.ts';
import { attempt, replaceFile } from '../disk.ts';
import { LoadError } from '../loading.ts';
import type { AuxFields } from '../snapshot/plan.ts';
import type { AofFolder } from './folder.ts';
import { Ledger, STAMP_FIELD } from './ledger.ts';
import { type AofFile, formatManifest } from './manifest.ts';

const FOLLOWS_FIELD = 'redthread-follows';

export class Succession {
  /** The point of a lineage from which the data has come. */
  private ancestor: string | undefined = undefined;

  constructor(private readonly log: Log) {}

  get auxFields(): AuxFields {
    return this.ancestor === undefined ? {} : { [FOLLOWS_FIELD]: this.ancestor };
  }

  followAof(ledger: Ledger | undefined): void {
    this.ancestor = ledger?.readEnd();
  }

  followDump(aux: ReadonlyMap<string, string>): void {
    this.ancestor = aux.get(FOLLOWS_FIELD) ?? aux.get(STAMP_FIELD);
  }

  /** Makes these files the AOF. Throws the system's errors. */
  replace(folder: AofFolder, base: AofFile, increments: readonly AofFile[]): void {
    const { disk, files, manifest } = folder;
    if (files.length === 0 || this.isAncestor(folder)) {
      folder.replace(base, increments);
      return;
    }
    const keptPath = join(folder.path, `replaced-${new Date().toISOString().replace(/[-:.]/g, '')}`);
    const list = Buffer.from(formatManifest({ ...manifest, history: [] }), 'latin1');
    disk.makeFolder(keptPath);
    replaceFile(disk, join(keptPath, basename(folder.pathWith('.manifest'))), list);
    // The old files do not become history, so nothing removes one that a crash leaves unmoved.
    folder.save({ base, increments, history: manifest.history });
    for (const path of files.map((file) => folder.pathOf(file))) {
      attempt(() => disk.rename(path, join(keptPath, basename(path))));
    }
    disk.syncFolder(keptPath);
    this.log.warning(`The former AOF may have writes that the data now lacks. It is kept in ${keptPath}`);
  }

  private isAncestor(folder: AofFolder): boolean {
    try {
      return this.ancestor !== undefined && this.ancestor === Ledger.read(folder)?.readEnd();
    } catch (error) {
      if (error instanceof LoadError) return false;
      throw error;
    }
  }
}

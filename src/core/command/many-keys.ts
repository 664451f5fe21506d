import type { Call } from './call.ts';

/** Visits the index of every `step`th argument after the name. They are keys, and are looked up in batches. */
export function forEachKey({ db, args }: Call, step: number, visit: (at: number) => void): void {
  for (let at = 1; at < args.count; ) {
    for (const end = db.context.prefetcher.prefetchArguments(db, args, at, step); at < end; at += step) visit(at);
  }
}

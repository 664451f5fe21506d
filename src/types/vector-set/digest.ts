import { Digest } from '../../core/keyspace/digest.ts';
import type { VectorSetValue } from './vector-set-value.ts';

/** As in Redis, it leaves out the links, and the lengths that the vectors had. */
export function digestSet({ set }: VectorSetValue, digest: Digest): void {
  const all = new Digest().add(new Digest().chain(String(set.size)).chain(String(set.settings.dimensions)).bytes);
  set.graph.forEach((id) => {
    const element = new Digest().chain(set.format.componentsOf(set.vectorOf(id))).chain(set.nameOf(id));
    const attributes = set.attributesOf(id);
    all.add((attributes ? element.chain(attributes) : element).bytes);
  });
  digest.add(all.bytes);
}

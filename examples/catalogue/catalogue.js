// A shop's catalogue, kept as JSON documents and searched through redis-om.
import { Repository, Schema } from 'redis-om';

const PRODUCT = new Schema('product', {
  title: { type: 'text' },
  tags: { type: 'string[]' },
  price: { type: 'number', sortable: true },
  shop: { type: 'point' },
});

export class Catalogue {
  /** `client` is a connected client of node-redis. */
  static async open(client) {
    const products = new Repository(PRODUCT, client);
    await products.createIndex();
    return new Catalogue(products);
  }

  constructor(products) {
    this.products = products;
  }

  /** An offer with a lifetime leaves the results when that is over. */
  async offer(id, product, lifetimeSeconds) {
    await this.products.save(id, product);
    if (lifetimeSeconds) await this.products.expire(id, lifetimeSeconds);
  }

  /** The titles of the cheapest products that meet all the wishes. */
  async find({ words, tag, maxPrice, near }) {
    const search = this.products.search();
    if (words) search.and('title').matches(words);
    if (tag) search.and('tags').contains(tag);
    if (maxPrice) search.and('price').lessThanOrEqualTo(maxPrice);
    if (near) search.and('shop').inRadius((circle) => circle.origin(near).radius(10).kilometers);
    const found = await search.sortAscending('price').return.page(0, 20);
    return found.map(({ title }) => title);
  }
}

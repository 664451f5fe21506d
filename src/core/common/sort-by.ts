/** Up to so many, insertion beats the built-in sort, which calls a function for each comparison. */
const FEW_ITEMS = 24;

/** Sorts in place, by rising measure. Equal items keep their order. */
export function sortBy<Item>(items: Item[], measure: (item: Item) => number): Item[] {
  if (items.length > FEW_ITEMS) return items.sort((a, b) => measure(a) - measure(b));
  for (let next = 1; next < items.length; next++) {
    const item = items[next];
    let at = next;
    for (; at > 0 && measure(items[at - 1]) > measure(item); at--) items[at] = items[at - 1];
    items[at] = item;
  }
  return items;
}

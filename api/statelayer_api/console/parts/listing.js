// A list that follows its route, and grows by a page at a time.

import { atLeast, queryOf } from "../core/api.js";
import { h } from "../core/dom.js";
import { load } from "../core/loading.js";
import { viewState } from "../core/view.js";
import { archivedNote, part } from "./basics.js";
import { UNFINISHED } from "./statuses.js";

/** All that is shown is fetched again at each refresh, so a list does not grow without end. */
const MOST_ITEMS = 2000;

/** `draw` is given all the items so far, and whether there may be more. */
export function listing(route, query, draw, ifEmpty, { size = 100, failed } = {}) {
  const name = `${route}?${queryOf(query)}`, [count, setCount] = viewState(`length of ${name}`, size);
  // A list that is short has had all the requests that it may make, so asking for more would bring no more.
  const more = (items) => count >= MOST_ITEMS || items.length < count
    ? h("p.more.muted", "There is more than this page can show. Narrow the list, or use the command line.")
    : h("p.more", h("button", { type: "button", onclick: () => setCount(count + size) }, "Show more"));
  function list() {
    const fetchItems = ({ signal }) => atLeast(count, route, query, { signal });
    const { items, next, archived } = load(`${count} of ${name}`, fetchItems);
    // No archive holds an unfinished run.
    const elsewhere = query.status?.split(",").every((status) => UNFINISHED.includes(status)) ? 0 : archived;
    return [
      archivedNote(elsewhere, query.pattern),
      items.length || next ? draw(items, next !== null) : !elsewhere && ifEmpty,
      next !== null && more(items),
    ];
  }
  return part(list, { key: route, failed });
}

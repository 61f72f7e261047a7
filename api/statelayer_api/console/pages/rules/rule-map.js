// Which rule can trigger which. Each is drawn once with what follows it, and a further way to it ends in a faint node.

import { atLeast } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { href } from "../../core/links.js";
import { load, read } from "../../core/loading.js";
import { empty } from "../../parts/basics.js";
import { actionOf } from "../../parts/runs.js";
import { forest } from "../../parts/tree.js";

export const subscriptionsById = () => load("subscriptions by id", async ({ signal }) => {
  const { items } = await atLeast(Infinity, "subscriptions", {}, { signal });
  return new Map(items.map((rule) => [rule.id, rule]));
});

export function ruleMap() {
  const links = read("links").items;
  if (!links.length) {
    return empty("No rule is known to trigger another.", "What Python code writes is learnt from its runs.");
  }
  return h("div.canvas", forest(treesOf(links, subscriptionsById()), "The map of rules"));
}

function treesOf(links, rules) {
  const linksFrom = Map.groupBy(links, (link) => link.subscriptionId);
  const triggered = new Set(links.map((it) => it.triggers));
  const drawn = new Set(), roots = [];
  function add(id, link, above) {
    const node = nodeOf(id, link, above, !drawn.has(id) && rules.get(id));
    node.isFirst = !drawn.has(id);
    drawn.add(id);
    return node;
  }
  for (const id of [...linksFrom.keys()].sort((a, b) => triggered.has(a) - triggered.has(b))) {
    if (drawn.has(id)) continue;
    const queue = [add(id)];
    roots.push(queue[0]);
    for (const node of queue) {
      if (node.isFirst) node.children = (linksFrom.get(node.id) ?? []).map((link) => add(link.triggers, link, node));
      queue.push(...node.children);
    }
  }
  return roots;
}

/** Without a `rule`, the node is a faint one. */
function nodeOf(id, link, above, rule) {
  const chain = [...(above?.chain ?? []), id], loops = chain.indexOf(id) < chain.length - 1;
  const lines = rule
    ? [h("span.mono", rule.pattern), h("span", actionOf(rule))]
    : h("span", loops ? "loops back" : "drawn elsewhere");
  const attributes = { key: chain.join("/"), href: href("rule", { id }), title: rule?.pattern };
  const element = h(rule ? "a.node" : "a.node.faint", attributes, h("strong", id), lines);
  const label = link && (link.seen ? `seen ${link.seen}×` : "possible");
  return { id, chain, element, label, tone: loops ? "warn" : "plain", children: [] };
}

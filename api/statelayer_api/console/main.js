// Draws the view that the link names, once the viewer is known.

import { get, viewer } from "./api.js";
import { fill, h } from "./dom.js";
import { erasePage } from "./erase.js";
import { factPage } from "./fact.js";
import { eventPage } from "./graph.js";
import { healthPage } from "./health.js";
import { here, href, redraw } from "./links.js";
import { namespacesPage } from "./namespaces.js";
import { card, empty, failure, field, heading, loading } from "./parts.js";
import { rulePage, rulesPage } from "./rules.js";
import { runPage } from "./run.js";
import { inboxPage, runsPage } from "./runs.js";
import { homePage, searchPage } from "./search.js";
import { taskPage } from "./task.js";

const PAGES = new Map(Object.entries({
  "": homePage, search: searchPage, task: taskPage, event: eventPage, fact: factPage, runs: runsPage, run: runPage,
  inbox: inboxPage, rules: rulesPage, rule: rulePage, health: healthPage, namespaces: namespacesPage, erase: erasePage,
}));
const main = document.querySelector("main"), search = document.querySelector("[role=search]");
let needsKey = "needsKey" in document.documentElement.dataset, wasRefused = false, shown;

async function draw(event) {
  shown?.abort();
  const { signal } = (shown = new AbortController()), { page, fields } = here();
  const slow = setTimeout(() => signal.aborted || fill(main, loading()), 150);
  const view = await viewOf(page, fields, signal).catch((error) => [heading("", "This cannot be shown"), failure(error, redraw)]);
  clearTimeout(slow);
  if (signal.aborted) return;
  fill(main, view);
  drawHeader(page);
  document.title = [main.querySelector("h1")?.textContent, "statelayer"].filter(Boolean).join(" · ");
  if (event?.type === "hashchange") scrollTo(0, 0);
  (main.querySelector("[type=password]") ?? (event && main))?.focus({ preventScroll: true });
}

async function viewOf(page, fields, signal) {
  if (needsKey && !viewer.key) return signIn();
  viewer.identity ??= await get("whoami");
  if (PAGES.has(page)) return PAGES.get(page)(fields, signal);
  return [heading("", "No such page"), empty("This link leads nowhere.", "Search for what you were looking for.")];
}

function drawHeader(page) {
  for (const link of document.querySelectorAll(".top nav a")) {
    link.hidden = "admin" in link.dataset && !viewer.isAdmin;
    link.ariaCurrent = [`#/${page}`, `#/${page}s`].includes(link.hash) ? "page" : null;
  }
  const { identity } = viewer, signOut = h("button.quiet", { onclick: () => useKey(null) }, "Sign out");
  const open = h("span.muted", { title: "This server has no key yet, so every local caller is an admin." }, "Open mode");
  fill(document.querySelector("#viewer"), identity && (identity.open ? open : [h("span.muted", identity.actor), signOut]));
}

function signIn() {
  const key = h("input", { type: "password", required: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" });
  const onsubmit = (event) => { event.preventDefault(); useKey(key.value.trim()); };
  return h("div.narrow", heading("", "Sign in"), card("",
    wasRefused && failure({ title: "That key was refused", message: "It is unknown or revoked. Ask an admin for a new one." }),
    h("form.stack", { onsubmit }, field("Key", key), h("button.primary", "Sign in")),
    h("p.muted", "You will see what this key may see. It is kept until you close this tab.")));
}

function useKey(key, refused = false) {
  [viewer.key, viewer.identity, wasRefused] = [key, null, refused];
  redraw();
}

search.addEventListener("submit", (event) => {
  event.preventDefault();
  const q = search.elements.q.value.trim();
  if (q) location.hash = href("search", { q });
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  search.elements.q.select();
});
addEventListener("key-refused", () => { needsKey = true; useKey(null, viewer.key !== null); });
addEventListener("hashchange", draw);
addEventListener("redraw", draw);
draw();

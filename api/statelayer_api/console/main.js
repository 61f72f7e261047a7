// Draws the view that the link names, once the viewer is known.

import { get, viewer } from "./api.js";
import { fill } from "./dom.js";
import { erasePage } from "./erase.js";
import { factPage } from "./fact.js";
import { eventPage } from "./graph.js";
import { healthPage } from "./health.js";
import { here, href, redraw } from "./links.js";
import { namespacesPage } from "./namespaces.js";
import { empty, failure, heading, loading } from "./parts.js";
import { rulePage, rulesPage } from "./rules.js";
import { runPage } from "./run.js";
import { inboxPage, runsPage } from "./runs.js";
import { homePage, searchPage } from "./search.js";
import { forgetRefused, noRolePage, resumeSignIn, signInPage, viewerLabel } from "./signin.js";
import { taskPage } from "./task.js";

const PAGES = new Map(Object.entries({
  "": homePage, search: searchPage, task: taskPage, event: eventPage, fact: factPage, runs: runsPage, run: runPage,
  inbox: inboxPage, rules: rulesPage, rule: rulePage, health: healthPage, namespaces: namespacesPage, erase: erasePage,
}));
const main = document.querySelector("main"), search = document.querySelector("[role=search]");
let needsKey = "needsKey" in document.documentElement.dataset, shown;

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
  (main.querySelector(".sign-in :is(button, input)") ?? (event && main))?.focus({ preventScroll: true });
}

async function viewOf(page, fields, signal) {
  if (needsKey && !viewer.key) return signInPage();
  try {
    viewer.identity ??= await get("whoami");
  } catch (error) {
    if (error.status === 403 && viewer.key) return noRolePage(error);
    throw error;
  }
  if (PAGES.has(page)) return PAGES.get(page)(fields, signal);
  return [heading("", "No such page"), empty("This link leads nowhere.", "Search for what you were looking for.")];
}

function drawHeader(page) {
  for (const link of document.querySelectorAll(".top nav a")) {
    link.hidden = "admin" in link.dataset && !viewer.isAdmin;
    link.ariaCurrent = [`#/${page}`, `#/${page}s`].includes(link.hash) ? "page" : null;
  }
  fill(document.querySelector("#viewer"), viewerLabel());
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
addEventListener("key-refused", ({ detail }) => { needsKey = true; forgetRefused(detail); });
fill(main, loading());
await resumeSignIn();
addEventListener("hashchange", draw);
addEventListener("redraw", draw);
draw();

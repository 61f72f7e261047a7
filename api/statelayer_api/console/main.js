// Draws the view that the link names, once the viewer is known.

import { forgetFinishedActs } from "./core/acts.js";
import { viewer } from "./core/api.js";
import { patch, resetFields } from "./core/dom.js";
import { here, href } from "./core/links.js";
import { keepListening } from "./core/live.js";
import { freshness, heardNews, read, trackLoads } from "./core/loading.js";
import { drawWith, enterView, redraw, viewName } from "./core/view.js";
import { PAGES } from "./pages/all.js";
import { forgetRefused, noRolePage, resumeSignIn, signInPage, viewerLabel } from "./pages/signin.js";
import { empty, failure, heading, loading, part } from "./parts/basics.js";
import { freshnessLabel, navigation, outageNotice } from "./parts/header.js";

const [main, search] = ["main", "[role=search]"].map((selector) => document.querySelector(selector));
let needsKey = "needsKey" in document.documentElement.dataset, viewings = 0;

function draw() {
  const { fields } = here(), page = here().page || "home", isSignedOut = needsKey && !viewer.key;
  const subject = PAGES.get(page)?.subject?.map((name) => fields[name]);
  const earlierView = viewName(), isNewView = enterView(JSON.stringify([viewer.key, isSignedOut, page, subject]));
  if (isNewView) {
    viewings++;
    forgetFinishedActs(earlierView);
  }
  const failed = (error) => [heading("", "This cannot be shown"), failure(error)];
  const view = () => (isSignedOut ? signInPage() : viewOf(page, fields));
  patch(main, trackLoads(() => part(view, { key: viewings, failed })));
  drawFrame(page);
  keepListening();
  if (isNewView && viewings > 1) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
}

/** Every page asks who the viewer is. That follows a change of rights, and notices when the server stops answering. */
function viewOf(page, fields) {
  try {
    viewer.identity = read("whoami");
  } catch (error) {
    viewer.identity = null;
    if (error.status === 403 && viewer.key) return noRolePage(error);
    throw error;
  }
  if (PAGES.has(page)) return PAGES.get(page).draw(fields);
  return [heading("", "No such page"), empty("This link leads nowhere.", "Search for what you were looking for.")];
}

function drawFrame(page) {
  const now = freshness();
  patch(document.querySelector(".top nav"), navigation(page));
  patch(document.querySelector("#viewer"), [freshnessLabel(now), viewerLabel()]);
  patch(document.querySelector("#outage"), outageNotice(now));
  document.body.classList.toggle("stale", now.isStale);
  const words = [now.isStale && "No answer", main.querySelector("h1")?.textContent, "statelayer"];
  const title = words.filter(Boolean).join(" · ");
  if (document.title !== title) document.title = title;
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
addEventListener("key-refused", ({ detail }) => {
  needsKey = true;
  forgetRefused(detail);
});
addEventListener("hashchange", async () => {
  await redraw();
  main.querySelectorAll("[data-from-link]").forEach(resetFields);
  heardNews();
});

patch(main, loading());
await resumeSignIn();
drawWith(draw);
redraw();

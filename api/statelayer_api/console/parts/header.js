// The parts of the frame that change: where the viewer is, and how fresh the page is.

import { viewer } from "../core/api.js";
import { h } from "../core/dom.js";
import { badge, notice, time } from "./basics.js";

const SECTIONS = [
  { title: "Inbox", pages: ["inbox"] },
  { title: "Runs", pages: ["runs", "run"] },
  { title: "Facts", pages: ["facts", "fact"] },
  { title: "Proof", pages: ["proof"] },
  { title: "Rules", pages: ["rules", "rule", "definition"], needsAdmin: true },
  { title: "Health", pages: ["health"], needsAdmin: true },
  { title: "Erase", pages: ["erase"], needsAdmin: true },
];

export function navigation(page) {
  const link = ({ title, pages }) =>
    h("a", { key: title, href: `#/${pages[0]}`, "aria-current": pages.includes(page) && "page" }, title);
  return SECTIONS.filter(({ needsAdmin }) => viewer.isAdmin || !needsAdmin).map(link);
}

export function freshnessLabel({ asOf, isStale, isBehind }) {
  if (isStale) return badge("offline", "Out of date");
  if (isBehind) return badge("offline", "Catching up");
  return asOf && h("span.freshness", { title: "The page follows by itself. This is when its oldest part was fetched." },
    badge("live", "Live"), " ", h("time.muted", { datetime: asOf }, asOf.slice(11, 19)));
}

export function outageNotice({ asOf, isStale, isWaiting, reason }) {
  if (isStale) {
    return notice("bad", h("strong", "No answer since ", time(asOf)),
      h("p", "This page shows how things stood then. It keeps trying, and will catch up by itself. ", reason));
  }
  return isWaiting && notice("warn", h("strong", "Still waiting for the server"),
    h("p", "A part of this page has not come yet. Anything that is faded is left from before, and may not fit."));
}

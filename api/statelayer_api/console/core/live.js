// The browser's one live connection. A browser opens only six HTTP/1.1 connections to a host, so the tabs share it.
//
// The visible tab that holds a lock waits on the feed, and tells the others that there is news. It tells them nothing
// more, because they may hold other keys. A shared worker would be simpler, but the Content-Security-Policy bars it.

import { get, viewer } from "./api.js";
import { heardNews } from "./loading.js";

const NAME = "statelayer.news", WAIT_SECONDS = 25, PAUSE = 300, PAUSE_AFTER_FAILURE = 2000, GIVE_UP = 50_000;
const channel = Object.assign(new BroadcastChannel(NAME), { onmessage: heardNews });
let listening = null;

/** Takes this tab's place in the queue for the connection, or gives it up, as the viewer and the tab now are. */
export function keepListening() {
  // Only pages from HTTPS or from this machine have locks. Others hold no connection, and rely on polling.
  const isWanted = viewer.identity !== null && !document.hidden && "locks" in navigator;
  if (!isWanted) {
    listening?.abort();
    listening = null;
  } else if (!listening) {
    const { signal } = (listening = new AbortController());
    navigator.locks.request(NAME, { signal }, () => listen(signal)).catch(() => {});
  }
}

async function listen(signal) {
  const ask = (query) => get("feed", query, AbortSignal.any([signal, AbortSignal.timeout(GIVE_UP)]));
  while (!signal.aborted) {
    try {
      // It skips to the end each time, so a busy log costs one event for each pause.
      let page = await ask({ cursor: "now" });
      channel.postMessage(null);
      heardNews();
      await pause(PAUSE);
      do page = await ask({ cursor: page.next, limit: 1, wait: WAIT_SECONDS, redactions: true, skipArchived: true });
      while (!page.items.length);
    } catch {
      // The page's own requests fail too, and they say so.
      if (!signal.aborted) await pause(PAUSE_AFTER_FAILURE);
    }
  }
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

document.addEventListener("visibilitychange", keepListening);

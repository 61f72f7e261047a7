// Every view is a link: `#/page?name=value`.

import { queryOf } from "./api.js";
import { h } from "./dom.js";
import { redraw } from "./view.js";

export const href = (page, fields = {}) => `#/${page}?${queryOf(fields).replaceAll("%2F", "/")}`.replace(/\?$/, "");

export function here() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { page, fields: Object.fromEntries(new URLSearchParams(query)) };
}

/** The link to this page with some fields changed. A field that is null or empty is left out. */
export const hereWith = (fields) => href(here().page, { ...here().fields, ...unsavedFields(), ...fields });

/** Changes some fields of the link, as a step that the Back button undoes. */
export function go(fields) {
  location.hash = hereWith(fields);
}

/** Puts another link in this one's place, and draws it. A page may call this while it is being drawn. */
export function replace(link) {
  if (link === location.hash) return Promise.resolve();
  history.replaceState(null, "", link);
  return redraw();
}

/** Changes some fields of the link without adding a step. Browsers allow about three such changes a second. */
export const remember = (fields) => replace(hereWith(fields));

const PAUSE_BETWEEN_CHANGES = 400;
let unsaved = null, isPausing = false;

/** The fields that `rememberSoon` has yet to put into the link. They are dropped if the link changes first. */
export const unsavedFields = () => (unsaved?.link === location.hash ? unsaved.fields : {});

/** As `remember`, for a control that changes many times a second. The last change always counts. */
export function rememberSoon(fields) {
  unsaved = { link: location.hash, fields };
  if (!isPausing) saveFields();
  redraw();
}

function saveFields() {
  isPausing = unsaved?.link === location.hash;
  if (isPausing) {
    remember({});
    setTimeout(saveFields, PAUSE_BETWEEN_CHANGES);
  }
  unsaved = null;
}

/** A path as the server spells it, from one that may lack its first slash or have a last one. */
export const asPath = (text) => `/${text.normalize().replace(/^\/|\/$/g, "")}`;
export const namespaceOf = (path) => path.split("/").slice(0, 3).join("/");
export const within = (path, namespace) => path.startsWith(`${namespace}/`) ? path.slice(namespace.length + 1) : path;
/** Whether statelayer put a run's error at this path. A user's own path may have a segment `errors` too. */
export const isRunError = (path) => /^(\/[^/]+){2}\/(agents|workflows)\/[^/]+\/errors\/[^/]+$/.test(path);

export const taskLink = (namespace) => h("a.mono", { href: href("task", { namespace }) }, namespace);
/** The event id that ends a results or errors path is cut short. */
export const factLink = (path, text = path) => h("a.mono", { href: href("fact", { path }), title: path },
  text.replace(/((?:results|errors)\/)[0-9a-f-]{30}([0-9a-f]{6})$/, "$1…$2"));
export const eventLink = (id, text = id) => h("a", { href: href("event", { id }) }, text);
export const runLink = (id, text = id) => h("a", { href: href("run", { id }) }, text);
/** An agent's built-in subscriptions, `$call:AGENT` and `$a2a:AGENT`, have no page, so they link to the agent. */
export function ruleLink(id, text = id) {
  const agent = id.match(/^\$\w+:(.+)/)?.[1];
  return h("a", { href: agent ? href("definition", { kind: "agents", id: agent }) : href("rule", { id }) }, text);
}

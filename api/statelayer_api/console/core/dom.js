// A page describes its elements with `h`, and `patch` makes the document look like that. An element that is still
// wanted is kept, and with it the reader's focus, selection, scroll position and typing. Nothing is ever parsed as
// markup, so a string is always text.

/** The reader can change these, so they are set only when the description changes them. */
const READERS_OWN = new Set(["value", "checked", "open"]);
const NOT_ATTRIBUTES = new Set(["key", "keepChildren", "onplaced", ...READERS_OWN]);

class Description {
  constructor(tag, attributes, children) {
    Object.assign(this, { tag, attributes, children });
  }
}

/**
 * `h("a.button", {href, onclick}, ...children)`. The attributes may be left out. Null and false children are skipped.
 *
 * A `key` tells an element from its siblings, so that it is kept when they come and go. `onplaced` is called with the
 * element once it is first in the document. With `keepChildren`, an element that is there already keeps what it has.
 */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return new Description(tag, { class: classes.join(" ").trim() || null, ...attributes }, flatten(rest));
}

const flatten = (children) => [children].flat(Infinity)
  .filter((child) => child != null && child !== false)
  .map((child) => (child instanceof Description ? child : String(child)));

export const textOf = (children) =>
  flatten(children).map((child) => (typeof child === "string" ? child : textOf(child.children))).join("");

/** The description that each element was last made to look like. */
const descriptions = new WeakMap();

export function patch(parent, children) {
  const focused = document.activeElement;
  patchChildren(parent, flatten(children));
  // An element loses the focus when it is moved among its siblings.
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function identityOf(child) {
  if (!(child instanceof Description)) return typeof child === "string" ? "text" : "foreign";
  const { key, class: classes } = child.attributes;
  return key == null ? `${child.tag}.${classes}` : `${child.tag}#${key}`;
}

function patchChildren(parent, children) {
  const identityOfNode = (node) => identityOf(node instanceof Text ? "" : descriptions.get(node));
  const spare = Map.groupBy(parent.childNodes, identityOfNode);
  const nodes = children.map((child) => update(spare.get(identityOf(child))?.shift() ?? create(child), child));
  for (const unwanted of spare.values()) unwanted.forEach((node) => node.remove());
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function create(child) {
  if (typeof child === "string") return new Text(child);
  const { tag, attributes } = child;
  const element = document.createElement(tag);
  if (attributes.onplaced) queueMicrotask(() => attributes.onplaced(element));
  return element;
}

function update(node, child) {
  if (typeof child === "string") {
    if (node.data !== child) node.data = child;
    return node;
  }
  const earlier = descriptions.get(node), before = earlier?.attributes ?? {}, after = child.attributes;
  const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  descriptions.set(node, child);
  for (const name of changed) if (!NOT_ATTRIBUTES.has(name)) setAttribute(node, name, after[name], before[name]);
  if (!(earlier && after.keepChildren)) patchChildren(node, child.children);
  // A value comes last, because it depends on a slider's bounds and on a list's options.
  for (const name of changed) if (READERS_OWN.has(name)) node[name] = after[name] ?? "";
  return node;
}

function setAttribute(element, name, value, earlier) {
  if (name.startsWith("on")) element[name] = value || null;
  else if (name === "style") setStyle(element, value ?? {}, earlier ?? {});
  else if (value === false || value == null) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}

/** The Content-Security-Policy forbids the attribute `style`, but not its properties. */
function setStyle(element, style, earlier) {
  for (const name of Object.keys({ ...earlier, ...style })) {
    if (style[name] !== earlier[name]) element.style.setProperty(name, style[name] ?? "");
  }
}

/** Undoes the reader's changes to a form, so that it shows what it was described with. */
export function resetFields(form) {
  for (const control of form.elements) {
    const attributes = descriptions.get(control)?.attributes ?? {};
    for (const name of READERS_OWN) if (name in attributes) control[name] = attributes[name] ?? "";
  }
}

/** Offers a file for download. */
export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Builds and updates elements. A string only ever becomes a text node.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | (() => unknown)>} Attributes */

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes} attributes A function is the handler of a click.
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.onclick = () => void value();
    else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...nodes(children));
  return element;
}

/** @param {(Child | Child[])[]} children */
function nodes(children) {
  return children.flat().flatMap((child) => (child ? [typeof child === "string" ? new Text(child) : child] : []));
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Gives `parent` these children, and does not touch those that it has already, which keep the focus.
 * @param {Node} parent
 * @param {Node[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Makes `parent` look as if it had these children, by changing the ones it has. So a live page keeps its
 * focus, its selected text and its open sections. `data-key` says which element is which.
 * @param {Node} parent
 * @param {...(Child | Child[])} children
 */
export function update(parent, ...children) {
  const present = byKey([...parent.childNodes]);
  const reused = [...byKey(nodes(children))].map(([key, fresh]) => {
    const old = present.get(key);
    if (old instanceof Element && fresh instanceof Element) copy(fresh, old);
    else if (old && old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return old ?? fresh;
  });
  arrange(parent, reused);
}

/** @param {Node[]} siblings */
function byKey(siblings) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  return new Map(
    siblings.map((node) => {
      const kind = `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      return [`${counts.get(kind)} ${kind}`, node];
    }),
  );
}

/**
 * @param {Element} from
 * @param {Element} to
 */
function copy(from, to) {
  for (const name of to.getAttributeNames()) {
    if (!from.hasAttribute(name) && name !== "open") to.removeAttribute(name);
  }
  for (const { name, value } of from.attributes) if (to.getAttribute(name) !== value) to.setAttribute(name, value);
  if (from instanceof HTMLElement && to instanceof HTMLElement) to.onclick = from.onclick;
  update(to, [...from.childNodes]);
}

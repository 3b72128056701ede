// Makes elements. Strings only ever become text nodes, so users' text cannot be markup.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {Attributes} attributes
 */
export function button(label, action, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} label
 * @param {() => void} changed
 * @param {string[]} options
 */
export function menu(label, changed, options = []) {
  const element = html("select", { "aria-label": label });
  element.addEventListener("change", changed);
  offer(element, options);
  return element;
}

/**
 * Sets a menu's options. It keeps the choice, and leaves an open menu alone if it can.
 * @param {HTMLSelectElement} select
 * @param {string[]} options
 */
export function offer(select, options) {
  if (options.length === select.length && options.every((text, i) => select.options[i].value === text)) return;
  const chosen = select.value;
  fill(select, ...options.map((text) => html("option", { value: text }, text)));
  if (options.includes(chosen)) select.value = chosen;
}

/**
 * @param {string} id
 * @param {string} name
 * @param {Child[]} controls
 */
export function panel(id, name, ...controls) {
  const title = html("h2", {}, name);
  const note = html("p", { class: "note" });
  const body = html("div");
  const top = html("header", {}, title, html("div", { class: "controls" }, ...controls));
  return { element: html("section", { id }, top, note, body), title, note, body };
}

/**
 * A table that scrolls sideways where the window is narrow.
 * @param {Node[]} heading
 * @param {Node[]} rows
 */
export function grid(heading, rows) {
  const table = html("table", {}, html("thead", {}, html("tr", {}, ...heading)), html("tbody", {}, ...rows));
  return html("div", { class: "scroll" }, table);
}

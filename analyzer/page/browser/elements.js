// Builds the document's parts. Strings only ever become text nodes, so no name can be markup.

/**
 * `show` draws it anew. It is given the numbers of the address when that has changed.
 * @typedef {{root: HTMLElement, show: (target?: number[]) => void}} View
 * @typedef {Node | string} Content
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {...Content} children @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** @param {string} className @param {...Content} children */
function box(className, ...children) {
  return element("div", { className }, ...children);
}

/** @param {string} title @param {...Content} children */
function card(title, ...children) {
  return element("section", { className: "card" }, element("h2", {}, title), ...children);
}

/** @param {...Content} children */
function note(...children) {
  return element("p", { className: "note" }, ...children);
}

/** @param {string} label @param {() => void} onclick */
function button(label, onclick) {
  return element("button", { onclick }, label);
}

/** @param {string} label @param {HTMLElement} control */
function labelled(label, control) {
  control.ariaLabel = label;
  return element("label", {}, label, control);
}

/** @param {[string | number, string][]} choices values and labels @param {() => void} onchange */
function chooser(choices, onchange) {
  const select = element("select", { onchange });
  for (const [value, label] of choices) select.add(new Option(label, `${value}`));
  return select;
}

/** @param {[string, string][]} figures labels and values */
function tiles(figures) {
  return box(
    "tiles",
    ...figures.map(([label, value]) => box("tile", element("b", {}, value), label)),
  );
}

/** @param {string} className @param {string} label */
function legendKey(className, label) {
  return element("span", { className: "key" }, element("i", { className }), label);
}

/** Overloads are told apart by their signatures. @param {Run} run @param {number} id */
function functionLink(run, id) {
  const name = nameOf(run, id);
  const title = run.byId.get(id)?.signature ?? name;
  const label = run.byName.get(name)?.length === 1 ? name : title;
  return element("a", { href: `#function/${id}`, title }, label);
}

/** @param {Span} span @param {string} label @param {number} depth */
function timelineLink(span, label, depth = 0) {
  const href = `#timeline/${span.start}/${span.duration}/${span.thread}/${depth}`;
  return element("a", { href }, label);
}

/** @param {number} time @param {number} overhead */
function timeCell(time, overhead) {
  const text = netText(time, overhead);
  if (!isUnresolved(time, overhead)) return text;
  const title = `Unresolved: ${durationText(time)} measured, of which the hooks may be all`;
  return element("span", { className: "unresolved", title }, text);
}

/** @param {number} part @param {number} whole @param {number} most which fills the cell */
function shareCell(part, whole, most) {
  const bar = element("span", { className: "share" }, shareText(part, whole));
  bar.style.setProperty("--share", shareText(part, most));
  return bar;
}

/** The line under a picture that describes what is selected, also to a screen reader. */
function statusLine() {
  return element("p", { className: "status", role: "status" });
}

const tooltip = element("div", { id: "tooltip", hidden: true });

/** @param {MouseEvent} event @param {string[]} [lines] the first is the title; none hides it */
function showTooltip(event, lines) {
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => box("", line)));
  const below = event.clientY + 18;
  const fits = below + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tooltip.offsetWidth - 20)}px`;
  tooltip.style.top = `${fits ? below : event.clientY - tooltip.offsetHeight - 8}px`;
}

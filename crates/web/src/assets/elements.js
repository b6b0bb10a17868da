// Builds elements from text alone, so that nothing a user wrote is ever read as markup.

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

export function table(headings, rows, attributes = {}) {
  const cell = (content) => element("td", typeof content === "string" ? { title: content } : {}, content);
  const head = headings.map((heading) => element("th", { scope: "col" }, heading));
  const body = rows.map((row) => element("tr", {}, row.map(cell)));
  return element("table", attributes, element("thead", {}, element("tr", {}, head)), element("tbody", {}, body));
}

// Leaves what is unchanged alone, and gives the focus back to the element with the same data-key.
export function refill(parent, ...children) {
  const fresh = children.flat().filter(Boolean);
  if (fresh.length === parent.childNodes.length && fresh.every((node, at) => node.isEqualNode(parent.childNodes[at]))) {
    return;
  }
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...fresh);
  if (key) {
    parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  }
}

// A click is lost if its element is replaced between the press and the release.
export function isPressed() {
  return document.querySelector("main:active") !== null;
}

export function status(word) {
  return element("span", { class: `status ${word}` }, word);
}

export function jobLink(job, place) {
  const path = [job.api, job.kind, job.namespace, job.name].map(encodeURIComponent).join("/");
  return element("a", { href: `#/job/${path}`, "data-key": `${place} ${job.uid}` }, job.name);
}

export function span(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const units = [
    [86400, "d"],
    [3600, "h"],
    [60, "m"],
    [1, "s"],
  ];
  const first = units.findIndex(([size]) => seconds >= size || size === 1);
  const [[size, unit], [partSize, partUnit] = []] = units.slice(first);
  const part = Math.floor((seconds % size) / partSize);
  return `${Math.floor(seconds / size)}${unit}${part ? part + partUnit : ""}`;
}

export function duration(job) {
  const end = job.ended ? Date.parse(job.ended) : Date.now();
  return job.driverCreated ? span(end - Date.parse(job.driverCreated)) : "–";
}

export function executors(job) {
  return job.executors ? `${job.executors.running}/${job.executors.total}` : "–";
}

export function localTime(time) {
  return time ? new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" }) : "–";
}

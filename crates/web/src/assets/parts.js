// The pieces that several views are made of.

import { withQuery } from "./api.js";
import { element, fill } from "./dom.js";
import { axisTime } from "./format.js";

const TICKS = 4;
export const PERIODS = {
  "1d": "Last day",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
  "365d": "Last year",
};

// Each row is its key and its cells. A cell carries its heading, which a narrow screen shows beside it.
export function table(headings, rows, attributes = {}) {
  const cell = (content, at) => element("td", { "data-label": headings[at] }, content);
  const head = headings.map((heading) => element("th", { scope: "col" }, heading));
  const body = rows.map(([key, ...cells]) => element("tr", { "data-key": key }, cells.map(cell)));
  return element("table", attributes, element("thead", {}, element("tr", {}, head)), element("tbody", {}, body));
}

export function button(action, label, attributes = {}) {
  return element("button", { type: "button", "data-action": action, "data-key": action, ...attributes }, label);
}

export function options(labels) {
  return Object.entries(labels).map(([value, label]) => element("option", { value, "data-key": value }, label));
}

export function select(label, labels) {
  return element("select", { "aria-label": label }, options(labels));
}

export function muted(...text) {
  return element("p", { class: "muted" }, text);
}

export function status(word) {
  return element("span", { class: `status ${word}` }, word);
}

export function attentionMark() {
  return element("span", { class: "attention" }, "Needs attention");
}

// Our own advice marks commands with backticks.
export function withCode(text) {
  return text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

export function jobPath({ api, kind, namespace, name }) {
  return [api, kind, namespace, name].map(encodeURIComponent).join("/");
}

// A name means the job that has it now, so one in the archive is named by its UID too.
export function jobAddress(job, attempt) {
  return withQuery(`/job/${jobPath(job)}`, { uid: job.archived && job.uid, attempt });
}

export function legend(classes) {
  const entry = ([name, label]) => element("span", {}, element("i", { class: name }), label);
  return element("span", { class: "legend" }, Object.entries(classes).map(entry));
}

export function timeAxis(start, length) {
  const tick = (_, at) => element("span", {}, axisTime(start + (length * at) / TICKS, length));
  return element("div", { class: "axis" }, Array.from({ length: TICKS + 1 }, tick));
}

export function showProblems(problems) {
  const lines = problems.map((problem) => element("div", {}, withCode(problem)));
  fill(document.getElementById("problems"), lines);
}

// An ID token that has expired is usually renewed with no question asked. Trying only once a minute prevents a loop.
export function refusal(failure) {
  if (failure.status !== 401 || !failure.isShared) {
    return element("p", { class: "empty" }, withCode(failure.message));
  }
  const href = withQuery("/oauth2/start", { rd: location.pathname + location.search });
  if (!(Date.now() - sessionStorage.signedInAt < 60_000)) {
    sessionStorage.signedInAt = Date.now();
    location.assign(href);
  }
  return element("p", { class: "empty" }, "You are not signed in. ", element("a", { href }, "Sign in"));
}

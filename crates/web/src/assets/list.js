// The view of all jobs: the filters, the picture of runs and the table.

import { follow, turns, withQuery } from "./api.js";
import { element, fill, isPressed, onActions, patch } from "./dom.js";
import { duration, span, withLocalTimes } from "./format.js";
import {
  attentionMark,
  button,
  jobAddress,
  options,
  PERIODS,
  refusal,
  select,
  showProblems,
  status,
  table,
} from "./parts.js";
import { runsPicture } from "./runs.js";

const PAGE = 100;
const MOST_ROWS = 1000;
const ARCHIVE_TYPING_MILLISECONDS = 300;
const STATUSES =
  "Running Starting Pending Queued Retrying Suspended Scheduled Failing Succeeded Failed Killed Superseded Deleted Unknown";
const HEADINGS = ["Name", "Status", "Message", "Attempts", "Executors", "Duration", "Age"];
const FILTERS = ["q", "namespace", "kind", "api", "since", "status", "attention"];
const REMEMBERED_MILLISECONDS = 20_000;
const ROW_LINK = ".jobs tbody a";

// The list's last answer and the address that it was for, so that going back shows the list at once.
let remembered = {};

// The list as it was left, which also outlasts a reload.
function place() {
  return JSON.parse(sessionStorage.list ?? '{"address":"/"}');
}

export function listAddress() {
  return location.pathname === "/" ? `/${location.search}` : place().address;
}

function row(job) {
  const facts = [job.namespace, `${job.api} ${job.kind}`, job.schedule?.cron, job.queue && `queue ${job.queue}`];
  const name = [
    element("a", { href: jobAddress(job) }, job.name),
    element("div", { class: "facts" }, [...facts, job.archived && "deleted"].filter(Boolean).join(" · ")),
  ];
  const text = withLocalTimes(job.attention?.message ?? job.message);
  const message = text && element("div", { class: job.attention ? "message urgent" : "message", title: text }, text);
  const workers = job.executors && `${job.executors.running}/${job.executors.total}`;
  return [
    job.uid,
    name,
    [status(job.status), job.attention && attentionMark()],
    message,
    job.attempts,
    workers && job.kind === "cluster" ? element("span", { class: "workers" }, `${workers} workers`) : workers,
    duration(job),
    span(Date.now() - Date.parse(job.created)),
  ];
}

function emptyState({ namespaces, problems }, scope, isFiltered) {
  if (namespaces.length === 0 && problems.length > 0) {
    return "No jobs could be read. The message below says why.";
  }
  if (isFiltered) {
    return ["No job fits these filters. ", button("clear", "Clear them")];
  }
  if (scope.user) {
    const groups = scope.groups.join(", ");
    return `There are no jobs that you may list. To Kubernetes' RBAC you are ${scope.user}, in the groups ${groups}.`;
  }
  const elsewhere = scope.namespaces && [", or see every namespace with ", element("code", {}, "firesteel ui -A")];
  return ["There are no jobs yet. Start one with ", element("code", {}, "firesteel run -f FILE"), elsewhere, "."];
}

// The group takes one Tab, and the arrow keys move within it.
function statusButtons({ counts, attention }, filters) {
  const chosen = (filters.status ?? "").toLowerCase().split(",");
  const present = STATUSES.split(" ").filter((word) => counts[word] || chosen.includes(word.toLowerCase()));
  const all = present.map((word) => [
    "status",
    word,
    status(word),
    counts[word] ?? 0,
    chosen.includes(word.toLowerCase()),
  ]);
  if (attention > 0 || filters.attention) {
    all.unshift(["attention", "attention", attentionMark(), attention, Boolean(filters.attention)]);
  }
  return all.map(([action, key, label, count, isOn], at) => {
    const attributes = { "data-key": key, "aria-pressed": isOn, tabindex: at === 0 ? 0 : -1 };
    return button(action, [label, ` ${count.toLocaleString()}`], attributes);
  });
}

function total({ items, total }, limit) {
  const hasMore = total > items.length;
  const more = limit < MOST_ROWS ? button("more", "Show more") : "Narrow the filters to see the others.";
  return element("p", { class: "row muted" }, `${items.length} of ${total} shown `, hasMore && more);
}

function filterControls(scope) {
  const placeholder = "Filter by name, status or label, as in team=web failed  ( / )";
  const named = (words) => Object.fromEntries(words.map((word) => [word, word]));
  return {
    q: element("input", { type: "search", "aria-label": "Filter", placeholder }),
    namespace: select("Namespace", {}),
    kind: select("Kind", { "": "Any kind", ...named(["application", "cluster", "schedule", "connect"]) }),
    api: select("API", { "": "Any API", ...named(["apache", "kubeflow"]) }),
    ...(scope.hasArchive && { since: select("Period", { "": "In the cluster", ...PERIODS }) }),
  };
}

function moveFocus(selector, step) {
  const all = [...document.querySelectorAll(selector)];
  all[Math.max(0, all.indexOf(document.activeElement) + step)]?.focus();
}

function onKey(event, search) {
  const { key, target } = event;
  const isTyping = target.matches("input, select");
  const isInTable = target.matches(ROW_LINK);
  if (event.ctrlKey || event.metaKey || event.altKey) {
    return;
  }
  if (key === "/" && target !== search) {
    search.focus();
  } else if ((key === "j" && !isTyping) || (key === "ArrowDown" && (isInTable || target === search))) {
    moveFocus(ROW_LINK, 1);
  } else if ((key === "k" && !isTyping) || (key === "ArrowUp" && isInTable)) {
    moveFocus(ROW_LINK, -1);
  } else if (/^Arrow(Left|Right)$/.test(key) && target.matches("[role=toolbar] button")) {
    moveFocus("[role=toolbar] button", key === "ArrowLeft" ? -1 : 1);
  } else {
    return;
  }
  event.preventDefault();
}

export function listView({ main, scope, signal, isNavigation, drawNavigation }) {
  const given = Object.fromEntries(new URLSearchParams(location.search));
  const filters = Object.fromEntries(FILTERS.filter((name) => given[name]).map((name) => [name, given[name]]));
  const [controls, nextTurn, skip] = [filterControls(scope), turns(signal), document.getElementById("skip")];
  const mistake = element("p", { class: "mistake", role: "alert", hidden: "" });
  const counts = element("div", { class: "row", role: "toolbar", "aria-label": "Status" });
  const picture = element("section", { "aria-label": "Recent runs", hidden: "" });
  const jobs = element("section", { "aria-label": "Jobs" }, element("p", { class: "empty" }, "Reading the jobs…"));
  let limit = Math.min(Number.parseInt(given.rows, 10) || PAGE, MOST_ROWS);
  const address = () => withQuery("/", { ...filters, rows: limit > PAGE && limit });
  const isRemembered = remembered.address === address() && Date.now() - remembered.at < REMEMBERED_MILLISECONDS;
  let answer = isRemembered ? remembered.answer : null;
  // What to do once the rows are there.
  let onDrawn = place().address === address() ? () => returnTo(place()) : () => returnTo(history.state ?? {});

  function returnTo({ scroll = 0, row }) {
    scrollTo(0, scroll);
    const link = row && jobs.querySelector(`tr[data-key="${CSS.escape(row)}"] a`);
    (link ?? (isNavigation ? main.querySelector("h1") : null))?.focus({ preventScroll: true });
  }

  function rememberPlace() {
    const row = document.activeElement.closest("tr")?.dataset.key;
    if (!onDrawn) {
      sessionStorage.list = JSON.stringify({ address: address(), scroll: scrollY, row });
    }
    remembered = { address: address(), answer, at: Date.now() };
  }

  function drawNamespaces(known) {
    const names = [...new Set([...known, filters.namespace].filter(Boolean))];
    patch(
      controls.namespace,
      options({ "": "Any namespace" }),
      names.sort().map((name) => options({ [name]: name })),
    );
    controls.namespace.value = filters.namespace ?? "";
    controls.namespace.hidden = names.length < 2 && !filters.namespace;
  }

  function draw() {
    if (!answer || isPressed()) {
      return;
    }
    drawNamespaces(answer.namespaces);
    fill(counts, statusButtons(answer, filters));
    fill(picture, runsPicture(answer.runs));
    const isFiltered = Object.keys(filters).some((name) => name !== "since");
    const empty = () => element("p", { class: "empty" }, emptyState(answer, scope, isFiltered));
    const rows = table(HEADINGS, answer.items.map(row), { class: "jobs" });
    patch(jobs, answer.items.length > 0 ? [rows, total(answer, limit)] : empty());
    onDrawn?.();
    onDrawn = null;
  }

  function show(news) {
    answer = news;
    jobs.removeAttribute("aria-busy");
    fill(mistake);
    showProblems(news.problems);
    draw();
  }

  function fail(failure) {
    fill(mistake, failure.status === 400 && failure.message);
    showProblems(failure.status === 400 || failure.isRefusal ? [] : [failure.message]);
    if (failure.isRefusal || !answer) {
      answer = null;
      jobs.removeAttribute("aria-busy");
      drawNamespaces([]);
      [counts, picture].map((part) => fill(part));
      patch(jobs, failure.isRefusal ? refusal(failure) : element("p", { class: "empty" }, "No jobs could be read."));
    }
  }

  function search(delay = 0) {
    const signal = nextTurn();
    const begin = () => follow("/jobs", { parameters: () => ({ ...filters, limit }), signal }, show, fail);
    delay ? setTimeout(begin, delay) : begin();
  }

  function change(changes, rows = PAGE) {
    for (const [name, value] of Object.entries(changes)) {
      value ? Object.assign(filters, { [name]: value }) : delete filters[name];
    }
    limit = rows;
    history.replaceState(null, "", address());
    jobs.setAttribute("aria-busy", true);
    drawNavigation();
    search(changes.q && filters.since ? ARCHIVE_TYPING_MILLISECONDS : 0);
  }

  drawNamespaces([]);
  for (const [name, control] of Object.entries(controls)) {
    control.value = filters[name] ?? "";
    control.addEventListener("input", () => change({ [name]: control.value }));
  }
  onActions(counts, {
    status: (word) => change({ status: word !== filters.status && word }),
    attention: () => change({ attention: !filters.attention && "true" }),
  });
  onActions(jobs, {
    more() {
      const shown = answer.items.length;
      [answer, onDrawn] = [null, () => jobs.querySelectorAll("tbody a")[shown]?.focus()];
      change({}, Math.min(limit + PAGE, MOST_ROWS));
    },
    clear() {
      Object.values(controls).map((control) => Object.assign(control, { value: "" }));
      change(Object.fromEntries(FILTERS.map((name) => [name, ""])));
      controls.q.focus();
    },
  });
  addEventListener("keydown", (event) => onKey(event, controls.q), { signal });
  addEventListener("pagehide", rememberPlace, { signal });
  skip.addEventListener("click", () => jobs.querySelector("a")?.focus(), { signal });
  skip.hidden = false;
  const clock = setInterval(draw, 1000);
  signal.addEventListener("abort", () => {
    rememberPlace();
    clearInterval(clock);
    skip.hidden = true;
  });

  document.title = "Jobs · firesteel";
  const top = element("div", { class: "row" }, element("h1", { tabindex: -1 }, "Jobs"), Object.values(controls));
  main.append(top, mistake, counts, picture, jobs);
  jobs.setAttribute("aria-busy", true);
  draw();
  search();
}

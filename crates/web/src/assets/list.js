// The view of all jobs: the filters, the picture of runs and the table.

import { duration, element, executors, isPressed, jobLink, refill, span, status, table } from "./elements.js";
import { runsPicture } from "./runs.js";

const PAGE = 100;
const STATUSES =
  "Running Starting Pending Queued Retrying Suspended Scheduled Failing Succeeded Failed Killed Unknown".split(" ");
const HEADINGS = [
  "Name",
  "Namespace",
  "Kind",
  "API",
  "Status",
  "Attempts",
  "Executors",
  "Queue",
  "Duration",
  "Age",
  "Message",
];
const CHOICES = { kind: ["application", "cluster", "schedule", "connect"], api: ["apache", "kubeflow"] };

function row(job) {
  const age = span(Date.now() - job.order);
  const facts = [job.attempts ?? "–", executors(job), job.queue ?? "–", duration(job), age, job.message];
  return [jobLink(job, "row"), job.namespace, job.kind, job.api, status(job.status), ...facts];
}

function emptyState(store) {
  if (!store.isLoaded || (store.hasProblems && store.jobs.size === 0)) {
    return [store.hasProblems ? "No jobs could be read. The message above says why." : "Reading the jobs…"];
  }
  if (store.jobs.size > 0) {
    return ["No job fits these filters. ", element("button", { type: "button", "data-key": "clear" }, "Clear them")];
  }
  const elsewhere = store.namespace ? [", or see every namespace with ", element("code", {}, "firesteel ui -A")] : [];
  return ["There are no jobs yet. Start one with ", element("code", {}, "firesteel run -f FILE"), ...elsewhere, "."];
}

export function listView(store) {
  const filters = new URLSearchParams(location.hash.split("?")[1]);
  const search = element("input", {
    type: "search",
    "aria-label": "Filter",
    placeholder: "Filter by name, namespace, queue or label  ( / )",
  });
  const controls = { q: search };
  for (const [name, choices] of Object.entries(CHOICES)) {
    const label = name === "api" ? "API" : name;
    const options = choices.map((choice) => element("option", {}, choice));
    controls[name] = element(
      "select",
      { "aria-label": label },
      element("option", { value: "" }, `Any ${label}`),
      options,
    );
  }
  const counts = element("div", { class: "row", role: "group", "aria-label": "Status" });
  const picture = element("section", { "aria-label": "Recent runs" });
  const jobs = element("section", { "aria-label": "Jobs" });
  let shown = PAGE;

  function update() {
    const words = (filters.get("q") ?? "").toLowerCase().split(/\s+/);
    const has = (job, field) => !filters.get(field) || job[field] === filters.get(field);
    const candidates = store.newestFirst.filter(
      (job) => has(job, "kind") && has(job, "api") && words.every((word) => job.words.includes(word)),
    );
    const byStatus = Map.groupBy(candidates, (job) => job.status);
    const present = STATUSES.filter((word) => byStatus.has(word) || word === filters.get("status"));
    refill(
      counts,
      present.map((word) => {
        const attributes = { type: "button", "data-key": word, "aria-pressed": word === filters.get("status") };
        return element("button", attributes, status(word), ` ${byStatus.get(word)?.length ?? 0}`);
      }),
    );
    const fitting = candidates.filter((job) => has(job, "status"));
    refill(picture, runsPicture(fitting));
    picture.hidden = !picture.hasChildNodes();
    const more = fitting.length > shown && element("button", { type: "button", "data-key": "more" }, "Show more");
    const total = element(
      "p",
      { class: "row muted" },
      `${Math.min(shown, fitting.length)} of ${fitting.length} shown`,
      more,
    );
    const rows = table(HEADINGS, fitting.slice(0, shown).map(row), { class: "jobs" });
    refill(jobs, fitting.length ? [rows, total] : element("p", { class: "empty" }, emptyState(store)));
  }

  function setFilter(name, value) {
    value ? filters.set(name, value) : filters.delete(name);
    history.replaceState(null, "", `#/?${filters}`);
    shown = PAGE;
    update();
  }

  for (const [name, control] of Object.entries(controls)) {
    control.value = filters.get(name) ?? "";
    control.addEventListener("input", () => setFilter(name, control.value));
  }
  counts.addEventListener("click", ({ target }) => {
    const word = target.closest("button")?.dataset.key;
    if (word) {
      setFilter("status", word === filters.get("status") ? "" : word);
    }
  });
  jobs.addEventListener("click", ({ target }) => {
    if (target.dataset.key === "more") {
      shown += PAGE;
      update();
    } else if (target.dataset.key === "clear") {
      for (const [name, control] of Object.entries(controls)) {
        control.value = "";
        filters.delete(name);
      }
      setFilter("status", "");
      search.focus();
    }
  });
  const onKey = (event) => {
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  };
  addEventListener("keydown", onKey);
  // Ages are refreshed, but not while text is selected, since someone may be about to copy it.
  const clock = setInterval(() => getSelection().isCollapsed && !isPressed() && update(), 2000);

  document.title = "Jobs · firesteel";
  const top = element("div", { class: "row" }, element("h1", { tabindex: -1 }, "Jobs"), Object.values(controls));
  const close = () => {
    clearInterval(clock);
    removeEventListener("keydown", onKey);
  };
  return { elements: [top, counts, picture, jobs], update, close };
}

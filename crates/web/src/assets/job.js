// The view of one job: the reasons for its status, and its attempts, pods, events and log.

import { duration, element, executors, localTime, refill, status, table } from "./elements.js";

const REFRESH_MILLISECONDS = 3000;

// Our own advice marks commands with backticks.
function withCode(text) {
  return text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

function reason({ summary, evidence, remedy }) {
  const lines = evidence.length > 0 && element("pre", {}, evidence.join("\n"));
  return element(
    "div",
    { class: "reason" },
    element("p", { class: "summary" }, summary),
    lines,
    remedy && element("p", {}, withCode(remedy)),
  );
}

function facts(job) {
  const all = {
    Namespace: job.namespace,
    Kind: `${job.api} ${job.kind}`,
    State: job.state,
    Created: localTime(job.created),
    Attempts: job.attempts,
    Duration: job.driverCreated && duration(job),
    Executors: job.executors && executors(job),
    Queue: job.queue,
  };
  const known = Object.entries(all).filter(([, value]) => value !== null);
  return element(
    "dl",
    {},
    known.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))),
  );
}

function sparkUi({ url, command }) {
  const link = (href) => element("a", { href, target: "_blank", rel: "noreferrer", "data-key": href }, href);
  const forwarded = [element("code", {}, command), ", which prints its address"];
  return element("div", {}, url ? ["Open ", link(url), ". Or run "] : "Run ", forwarded, ".");
}

function listed(headings, rows, otherwise) {
  return rows.length > 0 ? table(headings, rows) : element("div", { class: "muted" }, otherwise);
}

const SECTIONS = {
  Overview: facts,
  Why: (job) => [...job.why.map(reason), ...job.gaps.map((gap) => element("p", { class: "muted" }, gap))],
  "Spark UI": (job) => job.sparkUi && sparkUi(job.sparkUi),
  Attempts: (job) =>
    job.timeline.length > 0 &&
    table(
      ["Attempt", "Time", "State", "Message"],
      job.timeline.map((step) => [step.attempt, localTime(step.at), step.state, step.message]),
    ),
  Pods: (job) =>
    job.kind !== "schedule" &&
    listed(
      ["Name", "Role", "Status", "Node"],
      job.pods.map((pod) => [pod.name, pod.role, pod.status, pod.node]),
      "It has no pods now.",
    ),
  Events: (job) =>
    listed(
      ["Time", "Type", "Object", "Reason", "Message"],
      job.events.map((event) => [localTime(event.at), event.type, event.object, event.reason, event.message]),
      "It has no events. Kubernetes keeps them for about an hour.",
    ),
};

export function jobView(path, read) {
  const name = path.split("/").at(-1);
  const badge = element("span");
  const notice = element("section", { class: "empty", role: "status" }, "Reading the job…");
  const sections = Object.entries(SECTIONS).map(([title, fill]) => {
    const body = element("div");
    return { fill, body, section: element("section", { hidden: "" }, element("h2", {}, title), body) };
  });
  const log = element("pre", { tabindex: 0, role: "log", "aria-label": "The end of the log", "aria-live": "off" });
  const logSection = element("section", { hidden: "" }, element("h2", {}, "The end of the log"), log);
  let [timer, isClosed] = [null, false];

  function show(job) {
    refill(badge, status(job.status));
    for (const { fill, body, section } of sections) {
      refill(body, fill(job));
      section.hidden = !body.hasChildNodes();
    }
    const text = job.log?.join("\n") ?? "There is no log: Spark has not started, or its pod is gone.";
    const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
    logSection.hidden = job.kind === "schedule";
    refill(log, document.createTextNode(text));
    if (isAtEnd) {
      log.scrollTop = log.scrollHeight;
    }
  }

  async function refresh() {
    try {
      show(await read(`/api/jobs/${path}`));
      notice.hidden = true;
    } catch (error) {
      notice.textContent = error instanceof TypeError ? "This job cannot be read just now." : error.message;
      notice.hidden = false;
    }
    timer = isClosed ? null : setTimeout(refresh, REFRESH_MILLISECONDS);
  }

  refresh();
  document.title = `${name} · firesteel`;
  const top = element(
    "div",
    { class: "row" },
    element("a", { href: "#/" }, "Jobs"),
    "/",
    element("h1", { tabindex: -1 }, name),
    badge,
  );
  const close = () => {
    isClosed = true;
    clearTimeout(timer);
  };
  return { elements: [top, notice, ...sections.map(({ section }) => section), logSection], update() {}, close };
}

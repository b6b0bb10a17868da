// The sections of a job's page that its report alone fills. Each returns nothing if it does not apply.

import { element } from "./dom.js";
import { counted, duration, hours, localTime, span, withLocalTimes } from "./format.js";
import { button, jobAddress, muted, table, withCode } from "./parts.js";

const PODS_SHOWN = 20;
export const SCHEDULE_LABEL = "sparkoperator.k8s.io/scheduled-app-name";

// The link leads away from the page, to an address that the job's owner or an administrator has chosen.
function outsideLink(href, label = href) {
  return /^https?:\/\//.test(href) && element("a", { href, target: "_blank", rel: "noreferrer" }, label);
}

function nextRun({ nextRun, timeZone }) {
  const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const wait = Date.parse(nextRun) - Date.now();
  const when = wait > 0 ? `in ${span(wait)}` : `${span(-wait)} ago`;
  return nextRun && `${localTime(nextRun)}${timeZone === ownZone ? "" : ` (${ownZone})`}, ${when}`;
}

// Each size has a key such as `executorHeapMib`.
function raisedSizes({ retries: _, ...sizes }) {
  const name = (key) => key.replace(/Mib$/, "").replace(/[A-Z]/, (letter) => ` ${letter.toLowerCase()}`);
  return Array.from(Object.entries(sizes), ([key, mib]) => `${name(key)} ${mib}m`).join(", ");
}

function facts(job) {
  const schedule = job.kind === "application" && job.labels[SCHEDULE_LABEL];
  const scheduleAddress = schedule && jobAddress({ ...job, kind: "schedule", name: schedule, archived: false });
  const all = {
    Namespace: job.namespace,
    Kind: `${job.api} ${job.kind}`,
    State: job.state,
    Schedule: schedule
      ? element("a", { href: scheduleAddress }, schedule)
      : job.schedule && element("code", {}, job.schedule.cron),
    "Time zone": job.schedule && (job.schedule.timeZone ?? "The operator's"),
    "Next run": job.schedule && nextRun(job.schedule),
    Created: localTime(job.created),
    [job.state ? "Attempts" : "Attempt"]: job.state ? job.attempts : job.attempt,
    Duration: duration(job),
    [job.kind === "cluster" ? "Workers" : "Executors"]:
      job.executors && `${job.executors.running} of ${job.executors.total} running`,
    Reserved:
      job.record &&
      `${hours(job.record.coreSeconds / 3600)} core-hours, ${hours(job.record.gibSeconds / 3600)} GiB-hours`,
    "Raised memory": job.raisedMemory && raisedSizes(job.raisedMemory),
    Queue: job.queue,
    Profile: job.profile,
    "History Server": job.historyUrl && outsideLink(job.historyUrl, job.applicationId),
  };
  const known = Object.entries(all).filter(([, value]) => value);
  const entry = ([name, value]) =>
    element("div", { "data-key": name }, element("dt", {}, name), element("dd", {}, value));
  return element("dl", {}, known.map(entry));
}

function reason({ cause, summary, evidence, remedy }) {
  const lines = evidence.map((line) => element("div", {}, withLocalTimes(line)));
  return element(
    "div",
    { class: "reason", "data-key": cause },
    element("p", { class: "summary" }, withLocalTimes(summary)),
    lines.length > 0 && element("pre", {}, lines),
    remedy && element("p", { "data-key": "remedy" }, withCode(remedy)),
  );
}

function why(job) {
  const lacking = ["pods", "events", "log", "runs"].filter((it) => job.unread[it] ?? job.withheld[it]);
  const without = lacking.length > 0 && `This was worked out without its ${lacking.join(" or its ")}.`;
  return [job.why.map(reason), [without, job.unread.archive, ...job.gaps].filter(Boolean).map((gap) => muted(gap))];
}

function sparkUi({ sparkUi: ui }) {
  const forwarded = ui && [element("code", {}, ui.command), ", which prints its address."];
  return ui && element("div", {}, ui.url ? ["Open ", outsideLink(ui.url), ". Or run "] : "Run ", forwarded);
}

function timeline({ timeline: steps }) {
  const row = ({ attempt, at, state, message }) => [
    `${attempt} ${state}`,
    state,
    attempt,
    localTime(at),
    withLocalTimes(message),
  ];
  return steps.length > 0 && table(["State", "Attempt", "Time", "Message"], steps.map(row));
}

// A section that could not be read says why, and never that there is nothing in it.
function absence(job, section) {
  const [unread, withheld] = [job.unread[section], job.withheld[section]];
  return unread ? element("p", { class: "mistake" }, unread) : withheld && muted(withheld);
}

// The pods and events of a job that is gone, or of an earlier attempt, are not read.
function isPresent(job) {
  return !job.deleted && !job.archived && (job.state !== null || !job.ended);
}

function pods(job, { showsAllPods }) {
  const shown = showsAllPods ? job.pods : job.pods.slice(0, PODS_SHOWN);
  const rows = shown.map(({ name, role, status, node }) => [name, name, role, status, node]);
  const count = `${shown.length} of ${counted(job.pods.length, "pod")} shown. Those that are not running come first. `;
  const listed = [
    rows.length > 0 ? table(["Name", "Role", "Status", "Node"], rows) : muted("It has no pods now."),
    shown.length < job.pods.length && element("p", { class: "row muted" }, count, button("allPods", "Show all")),
  ];
  return job.kind !== "schedule" && isPresent(job) && (absence(job, "pods") ?? listed);
}

function events(job) {
  const rows = job.events.map(({ at, type, object, reason, count, message }) => {
    const named = element("span", { class: type === "Warning" ? "warning" : null }, reason, count > 1 && ` ×${count}`);
    return [`${object} ${reason}`, named, localTime(at), type, object, withLocalTimes(message)];
  });
  const none = muted(
    isPresent(job) ? "It has no events. Kubernetes keeps them for about an hour." : "No Warning of it is on record.",
  );
  return (
    absence(job, "events") ?? (rows.length > 0 ? table(["Reason", "Time", "Type", "Object", "Message"], rows) : none)
  );
}

export const SUMMARY = { Overview: facts, Why: why, "Spark UI": sparkUi };
export const DETAILS = { Timeline: timeline, Pods: pods, Events: events };

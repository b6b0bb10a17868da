// The view of one job, or of one of its attempts.

import { follow, withQuery } from "./api.js";
import { element, fill, isPressed, onActions, patch } from "./dom.js";
import { historySection } from "./history.js";
import { listAddress } from "./list.js";
import { logSection } from "./log.js";
import { attentionMark, jobAddress, refusal, showProblems, status } from "./parts.js";
import { DETAILS, SCHEDULE_LABEL, SUMMARY } from "./sections.js";
import { sizingSection } from "./sizing.js";

const BUSY_SECONDS = 3;
// After a job's last change, its record and its log may take this long to reach the archive.
const SETTLING_MILLISECONDS = 60_000;

// What is still true of a job that was deleted while its page was open, if no archive has it.
function asDeleted(job, { status, message }, ended) {
  const why = [{ cause: "deleted", summary: "It has been deleted.", evidence: [], remedy: message }];
  const gone = { state: null, executors: null, attention: null, sparkUi: null, schedule: null, pods: [], unread: {} };
  const isOver = job.ended && job.status !== "Retrying";
  const end = isOver ? { why: [...why, ...job.why] } : { why, status: "Deleted", ended };
  return job.deleted ? job : { ...job, ...gone, ...end, deleted: true, replaced: status === 410 };
}

function badges(job, isEarlier) {
  const current = (label) =>
    element("a", { href: jobAddress({ ...job, archived: job.deleted && !job.replaced }) }, label);
  return [
    isEarlier && element("span", { class: "muted" }, `attempt ${job.attempt}`),
    status(job.status),
    job.attention && attentionMark(),
    job.deleted && job.status !== "Deleted" && status("Deleted"),
    job.replaced ? current("Go to the job that has its name now") : isEarlier && current("Go to its latest attempt"),
  ];
}

// The archive has no record of a schedule, but it may have its runs.
function runsOfSchedule(path) {
  const [, kind, namespace, name] = path.split("/");
  const href = withQuery("/", { q: `${SCHEDULE_LABEL}=${name}`, namespace, since: "90d" });
  return (
    kind === "schedule" && element("p", { class: "empty" }, element("a", { href }, "Look for its runs in the archive"))
  );
}

export function jobView(page, path) {
  const given = new URLSearchParams(location.search);
  const [attempt, name] = [given.get("attempt"), path.split("/").at(-1)];
  const badge = element("span", { class: "row", role: "status" });
  const notice = element("section", {}, element("p", { class: "empty" }, "Reading the job…"));
  const choices = { showsAllPods: false };
  const ofReport = ([title, content]) => {
    const body = element("div");
    const section = element("section", { hidden: "", "aria-label": title }, element("h2", {}, title), body);
    const update = (job) => {
      patch(body, job && content(job, choices));
      section.hidden = !body.hasChildNodes();
    };
    return { section, update };
  };
  const [summary, details] = [SUMMARY, DETAILS].map((sections) => Object.entries(sections).map(ofReport));
  const parts = [...summary, historySection(path, page), logSection(path, page), sizingSection(path, page), ...details];
  // Once a job has been shown, the page stays with it, even if another takes its name.
  let [job, uid, changed] = [null, given.get("uid"), Date.now()];
  // The last report that came, and when the job was first missed.
  let [last, missed] = [null, null];

  function draw() {
    if (!isPressed()) {
      patch(badge, job && badges(job, attempt && !job.state));
      parts.map(({ update }) => update(job));
    }
  }

  function show(news) {
    changed = news.revision === job?.revision ? changed : Date.now();
    [job, last, uid, missed] = [news, news, news.uid, null];
    fill(notice);
    showProblems([]);
    draw();
  }

  function fail(failure) {
    const isAbsent = !job && [400, 404, 410].includes(failure.status);
    if (job && failure.isGone) {
      missed ??= new Date().toISOString();
      job = asDeleted(last, failure, missed);
    } else if (!job || failure.isRefusal) {
      job = null;
      fill(notice, refusal(failure), failure.isGone && page.scope.hasArchive && runsOfSchedule(path));
    }
    showProblems(job && !failure.isGone ? [failure.message] : []);
    draw();
    // Each search for a job that is not there reads its namespace's whole archive.
    return isAbsent && page.scope.hasArchive ? SETTLING_MILLISECONDS : undefined;
  }

  function parameters() {
    const isBusy = (job?.kind !== "schedule" && !job?.ended) || Date.now() - changed < SETTLING_MILLISECONDS;
    return { attempt, uid, wait: isBusy && BUSY_SECONDS };
  }

  const pods = details[1].section;
  onActions(pods, {
    allPods() {
      choices.showsAllPods = true;
      pods.tabIndex = -1;
      pods.focus({ preventScroll: true });
      draw();
    },
  });
  const clock = setInterval(draw, 1000);
  page.signal.addEventListener("abort", () => clearInterval(clock));
  follow(`/jobs/${path}`, { parameters, signal: page.signal }, show, fail);

  document.title = `${name} · firesteel`;
  const title = [element("a", { href: listAddress() }, "Jobs"), "/", element("h1", { tabindex: -1 }, name)];
  page.main.append(
    element("div", { class: "row title" }, title, badge),
    notice,
    ...parts.map(({ section }) => section),
  );
}

// The picture of runs, which shows how long each application's latest attempt was queued, starting and running.

import { element, jobLink, span } from "./elements.js";

const RUNS_DRAWN = 20;
const TICKS = 4;
const STAGES = ["queued", "starting", "running", "succeeded", "failed"];

// An attempt that ended before Spark ran gets its outcome as a mark of no length.
function stagesOf(job, now) {
  const [waiting, created, running, ended] = [job.waitingSince, job.driverCreated, job.runningSince, job.ended].map(
    Date.parse,
  );
  const outcome = { Succeeded: "succeeded", Failed: "failed", Killed: "failed", Retrying: ended && "failed" }[
    job.status
  ];
  const starts = [
    ["queued", waiting],
    ["starting", created],
    [outcome || "running", running || (outcome && ended)],
  ];
  const known = starts.filter(([, from]) => from);
  return known.map(([stage, from], at) => ({ stage, from, to: Math.max(from, known[at + 1]?.[1] ?? (ended || now)) }));
}

export function runsPicture(jobs) {
  const now = Date.now();
  const applications = jobs.filter((job) => job.kind === "application");
  const runs = applications.slice(0, RUNS_DRAWN).map((job) => ({ job, stages: stagesOf(job, now) }));
  if (runs.length === 0) {
    return [];
  }
  const start = Math.min(...runs.map(({ stages }) => stages[0].from));
  const length = Math.max(1000, ...runs.map(({ stages }) => stages.at(-1).to - start));
  const rows = runs.flatMap(({ job, stages }) => {
    const told = stages.map(
      ({ stage, from, to }) => `${STAGES.indexOf(stage) < 2 ? stage : "running"} ${span(to - from)}`,
    );
    const label = `${job.status}: ${told.join(", ")}`;
    const bars = stages.map(({ stage, from, to }) => {
      const bar = element("span", { class: `in-${stage}` });
      bar.style.left = `${((100 * (from - start)) / length).toFixed(1)}%`;
      bar.style.width = `${((100 * (to - from)) / length).toFixed(1)}%`;
      return bar;
    });
    return [
      jobLink(job, "run"),
      element("div", { class: "track", role: "img", "aria-label": label, title: label }, bars),
    ];
  });
  const format = length > 43_200_000 ? { dateStyle: "short", timeStyle: "short" } : { timeStyle: "medium" };
  const tick = (_, at) => element("span", {}, new Date(start + (length * at) / TICKS).toLocaleString([], format));
  const legend = STAGES.flatMap((stage) => [element("i", { class: `in-${stage}` }), stage]);
  const title = applications.length > runs.length ? `The ${runs.length} newest runs` : "Runs";
  return [
    element("div", { class: "row" }, element("h2", {}, title), element("span", { class: "legend" }, legend)),
    element("div", { class: "runs" }, rows, element("div", { class: "axis" }, Array.from({ length: TICKS + 1 }, tick))),
  ];
}

// The picture of the newest runs, which shows how long each was queued, starting and running.

import { element } from "./dom.js";
import { percent, span } from "./format.js";
import { jobAddress, legend, timeAxis } from "./parts.js";

const STAGES = ["queued", "starting", "running", "succeeded", "failed", "stopped"];

// The class that colours an attempt by how it has ended, if it has.
export function outcomeOf(run) {
  if (!run.ended) {
    return "running";
  }
  return run.status === "Succeeded" ? "succeeded" : run.status === "Failed" || run.cause ? "failed" : "stopped";
}

// An attempt that ended before Spark ran gets its outcome as a mark of no length. If it is not known when Spark started,
// the driver's whole life counts as the run.
function stagesOf(job, now) {
  const [waiting, created, running, ended] = [job.waitingSince, job.driverCreated, job.runningSince, job.ended].map(
    Date.parse,
  );
  const starts = [
    ["queued", "queued", waiting],
    ["starting", "starting", !job.startUnknown && created],
    [outcomeOf(job), ended ? "ran" : "running", job.startUnknown ? created : running || ended],
  ];
  const known = starts.filter(([, , from]) => from);
  return known.map(([stage, verb, from], at) => ({
    stage,
    verb,
    from,
    to: Math.max(from, known[at + 1]?.[2] ?? (ended || now)),
  }));
}

export function runsPicture(jobs) {
  if (jobs.length === 0) {
    return [];
  }
  const runs = jobs.map((job) => ({ job, stages: stagesOf(job, Date.now()) }));
  const end = Math.max(...runs.map(({ stages }) => stages.at(-1).to));
  const firstDriver = Math.min(...jobs.map((job) => Date.parse(job.driverCreated)));
  // A job that was suspended for a week must not squeeze every run into a corner.
  const start = Math.max(Math.min(...runs.map(({ stages }) => stages[0].from)), 2 * firstDriver - end);
  const length = Math.max(4000, end - start);
  const rows = runs.map(({ job, stages }) => {
    const label = `${job.status}: ${stages.map(({ verb, from, to }) => `${verb} ${span(to - from)}`).join(", ")}`;
    const bars = stages.map(({ stage, from, to }) => {
      const [left, right] = [from, to].map((time) => Math.max(0, time - start) / length);
      return element("span", {
        class: `in-${stage}`,
        style: `left: ${percent(left)}; width: ${percent(right - left)}`,
      });
    });
    // The table leads to the same jobs, so these links take no Tab.
    const link = element("a", { href: jobAddress(job), tabindex: -1, title: job.name }, job.name);
    const track = element("div", { class: "track", role: "img", "aria-label": label, title: label }, bars);
    return element("div", { "data-key": job.uid }, link, track);
  });
  const drawn = new Set(runs.flatMap(({ stages }) => stages.map(({ stage }) => stage)));
  const stages = Object.fromEntries(STAGES.filter((it) => drawn.has(it)).map((stage) => [`in-${stage}`, stage]));
  return [
    element("div", { class: "row" }, element("h2", {}, "Newest runs"), legend(stages)),
    element("div", { class: "runs" }, rows, timeAxis(start, length)),
  ];
}

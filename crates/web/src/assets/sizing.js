// What a job reserved beside what it used, from Spark's event log, and the advice that follows.

import { read, turns } from "./api.js";
import { element, onActions, patch } from "./dom.js";
import { bytes, counted, hours, localTime, percent, seconds } from "./format.js";
import { button, legend, muted, status, table, timeAxis, withCode } from "./parts.js";

const STAGES_SHOWN = 5;
const share = (part, whole) => (whole > 0 ? Math.min(1, part / whole) : 0);
const whole = (part) => `${Math.round(100 * part)}%`;

function bar(classes, width) {
  return element("span", { class: classes, style: `width: ${percent(width)}` });
}

// A peak that was never sampled has no bar, since an empty one would read as nothing used.
function gauge([name, used, reserved, words]) {
  const label = used === null ? `unknown, of ${words(reserved)}` : `${words(used)} of ${words(reserved)}`;
  const bars = used === null ? null : [bar("in-queued", 1), bar("in-running", share(used, reserved))];
  return element(
    "div",
    { "data-key": name },
    element("span", {}, name),
    element("div", { class: used === null ? "track unknown" : "track" }, bars),
    element("span", {}, label),
  );
}

function gauges({ totals, slotSeconds, executor, driver }) {
  const size = (mib) => bytes(mib * 2 ** 20);
  const ofPod = (who, pod) => [
    [`${who} heap`, pod.peakHeapMib, pod.heapMib, size],
    [`${who} memory`, pod.peakProcessMib, pod.memoryMib, size],
  ];
  const all = [
    ["Task time", totals.taskSeconds, slotSeconds, seconds],
    ...(executor ? ofPod("Executor", executor) : []),
    ...ofPod("Driver", driver),
  ];
  return [
    element("div", { class: "runs usage gauges" }, all.map(gauge)),
    element("div", { class: "row" }, legend({ "in-running": "used, at its peak", "in-queued": "reserved" })),
  ];
}

function facts({ job, totals, reserved, executor, finished, ...run }) {
  const traffic = (from, to) => `${bytes(from)} read, ${bytes(to)} written`;
  const all = {
    Run: `${job.name}, attempt ${job.attempt}`,
    Took: `${seconds(run.seconds)}${finished ? "" : " so far"}`,
    Work: `${counted(totals.tasks, "task")} in ${counted(totals.stages, "stage")}`,
    Executors: executor ? `${totals.executors}, of ${counted(executor.cores, "core")}` : "None",
    Reserved: `${hours(reserved.coreHours)} core-hours, ${hours(reserved.gibHours)} GiB-hours`,
    "Garbage collection": `${whole(share(totals.gcSeconds, totals.runSeconds))} of task time`,
    Spill: totals.spilledToDiskBytes > 0 ? bytes(totals.spilledToDiskBytes) : "None",
    Shuffle: traffic(totals.shuffleReadBytes, totals.shuffleWriteBytes),
  };
  const entry = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  return element("dl", {}, Object.entries(all).map(entry));
}

function overTime({ timeline: { intervalSeconds, executors, slots, tasks }, started, seconds: length }) {
  const top = Math.ceil(Math.max(0, ...slots, ...tasks));
  const column = (count, at) => {
    const title = `${seconds(at * intervalSeconds)}: ${tasks[at]} tasks on ${executors[at]} executors with ${count} slots`;
    const part = (classes, height) => element("i", { class: classes, style: `height: ${percent(height / top)}` });
    return element("span", { title }, part("in-queued", count), part("in-running", tasks[at]));
  };
  const most = (points) => Math.ceil(Math.max(...points));
  const label = `In its busiest ${seconds(intervalSeconds)}, it averaged ${counted(most(tasks), "running task")}. It had up to ${counted(most(executors), "executor")} with ${counted(most(slots), "slot")}.`;
  const scale = element("div", { class: "scale" }, element("span", {}, top), element("span", {}, "0"));
  const plot = element("div", { class: "columns" }, slots.map(column));
  const axis = started && timeAxis(Date.parse(started), 1000 * length);
  return (
    top > 0 && [
      element("h3", {}, "Executors and tasks"),
      element("div", { class: "trend", role: "img", "aria-label": label }, scale, plot, axis),
      element("div", { class: "row" }, legend({ "in-running": "running tasks", "in-queued": "the executors' slots" })),
    ]
  );
}

function stages(run) {
  const shown = run.stages.slice(0, STAGES_SHOWN);
  const row = (stage) => [
    `${stage.id}.${stage.attempt}`,
    `${stage.id}${stage.attempt > 0 ? `.${stage.attempt}` : ""} ${stage.name}`,
    [seconds(stage.seconds), element("div", { class: "track" }, bar("in-running", share(stage.seconds, run.seconds)))],
    stage.tasks.toLocaleString(),
    `${seconds(stage.medianTaskSeconds)} median, ${seconds(stage.longestTaskSeconds)} longest`,
    stage.skew &&
      element("span", { class: stage.isSkewed ? "warning" : null }, `${stage.skew}×`, stage.isSkewed && " skewed"),
    bytes(stage.spilledBytes),
  ];
  const headings = ["Stage", "Took", "Tasks", "A task", "Skew", "Spilled"];
  return shown.length > 0 && [element("h3", {}, "The longest stages"), table(headings, shown.map(row))];
}

function runs({ runs: all }) {
  const row = ({ job, started, seconds: length, reserved, problem }) => [
    `${job.uid} ${job.attempt}`,
    `${job.name}, attempt ${job.attempt}`,
    status(job.status),
    localTime(started),
    problem ?? `${seconds(length)}: ${hours(reserved.coreHours)} core-hours, ${hours(reserved.gibHours)} GiB-hours`,
  ];
  const headings = ["Run", "Outcome", "Started", "Event log"];
  return all.length > 1 && [element("h3", {}, "The runs that were weighed"), table(headings, all.map(row))];
}

function piece({ subject, summary, evidence, saving, edits }) {
  const amounts = (sign) =>
    Object.entries({ "core-hours": saving.coreHours, "GiB-hours": saving.gibHours })
      .filter(([, amount]) => amount * sign > 0)
      .map(([unit, amount]) => `${hours(amount * sign)} ${unit}`)
      .join(" and ");
  const effect = [amounts(1) && `Saves ${amounts(1)} a run.`, amounts(-1) && `Costs ${amounts(-1)} a run.`];
  const line = ({ field, value }) => element("div", {}, `${field}${field.startsWith("--") ? "=" : ": "}${value}`);
  return element(
    "div",
    { class: "reason", "data-key": subject },
    element("p", { class: "summary" }, summary),
    element("p", {}, `Evidence: ${evidence.join("; ")}. `, effect.filter(Boolean).join(" ")),
    element("pre", {}, edits.map(line)),
  );
}

function advice({ advice: pieces, notes, gaps }) {
  const note = ({ text, settings }) =>
    muted(withCode(settings.length > 0 ? `${text} To get it, set \`${settings.join("` and `")}\`.` : text));
  const none = notes.length > 0 ? "No advice." : "No advice: its size fits its work.";
  return [
    element("h3", {}, "Advice"),
    pieces.length > 0 ? pieces.map(piece) : element("p", {}, none),
    notes.map(note),
    gaps.map((gap) => muted(gap)),
  ];
}

export function sizingSection(path, { scope, signal }) {
  const [body, nextTurn, given] = [element("div"), turns(signal), new URLSearchParams(location.search)];
  const heading = element("div", { class: "row" }, element("h2", {}, "Size"), button("again", "Read again"));
  const section = element("section", { hidden: "", "aria-label": "Size" }, heading, body);
  let asked = null;

  async function load() {
    const turn = nextTurn();
    patch(body, muted("Reading its event logs…"));
    const wanted = { attempt: given.get("attempt"), uid: given.get("uid") };
    const shown = await read(`/jobs/${path}/sizing`, wanted, { signal: turn }).then(
      (sizing) => [facts, gauges, advice, overTime, stages, runs].map((part) => part(sizing)),
      (failure) => muted(withCode(failure.message)),
    );
    if (!turn.aborted) {
      patch(body, shown);
    }
  }

  // Logs are large, so they are read again only when a run has ended, or when the visitor asks.
  function update(job) {
    section.hidden = !(scope.hasEventLogs && ["application", "schedule"].includes(job?.kind));
    const state = !section.hidden && JSON.stringify([job.ended, job.runs.find((run) => run.ended)?.uid]);
    if (state !== asked) {
      asked = state;
      nextTurn();
      patch(body);
      if (state) {
        load();
      }
    }
  }

  onActions(heading, { again: load });
  return { section, update };
}

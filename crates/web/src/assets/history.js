// A job's runs over time, as a picture and a table: a schedule's runs, or every attempt under an application's name.

import { follow, turns } from "./api.js";
import { element, onActions, patch } from "./dom.js";
import { counted, duration, lengthOf, localTime, percent, span, withLocalTimes } from "./format.js";
import { button, jobAddress, legend, muted, PERIODS, select, status, table, timeAxis } from "./parts.js";
import { outcomeOf } from "./runs.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;
const USUAL_RUNS = 200;
const MOST_RUNS = 5000;
const REFRESH_MILLISECONDS = 15_000;
const USUAL_PERIOD = "30d";

const startOf = (run) => run.driverCreated ?? run.ended ?? run.waitingSince;
const keyOf = (run) => `${run.uid} ${run.archived && run.attempts}`;
const addressOf = (run) => jobAddress(run, run.archived && run.attempts);

// Runs that start together, as those of a back-fill do, are moved apart until none hides another.
function spread(places) {
  const gap = Math.min(0.7 / places.length, 0.02);
  let [floor, ceiling] = [-gap, 1 + gap];
  const pushed = places.map((place) => {
    floor = Math.max(place, floor + gap);
    return floor;
  });
  const pulled = pushed.reverse().map((place) => {
    ceiling = Math.min(place, ceiling - gap);
    return ceiling;
  });
  return pulled.reverse();
}

function picture(runs, isShown) {
  const drawn = runs.filter((run) => run.driverCreated || run.ended).reverse();
  if (drawn.length < 2) {
    return null;
  }
  const starts = drawn.map((run) => Date.parse(startOf(run)));
  const [start, longest] = [Math.min(...starts), Math.max(1000, ...drawn.map((run) => lengthOf(run) || 0))];
  const length = Math.max(4000, Math.max(...starts) - start);
  const places = spread(starts.map((time) => (time - start) / length));
  const bars = drawn.map((run, at) => {
    const title = `${run.name}, ${localTime(startOf(run))}: ${run.status}, ${duration(run) ?? "no driver"}`;
    const style = `left: ${percent(places[at])}; height: ${percent((lengthOf(run) || 0) / longest)}`;
    const classes = `in-${outcomeOf(run)}${isShown(run) ? " shown" : ""}`;
    return element("a", { href: addressOf(run), class: classes, style, title, tabindex: -1, "data-key": keyOf(run) });
  });
  const label = `The durations of ${counted(drawn.length, "attempt")} over time. The longest took ${span(longest)}.`;
  const plot = element("div", { class: "plot", style: `--bars: ${drawn.length}` }, bars);
  const scale = element("div", { class: "scale" }, element("span", {}, span(longest)), element("span", {}, "0s"));
  const outcomes = Object.fromEntries(
    drawn
      .map(outcomeOf)
      .sort()
      .reverse()
      .map((it) => [`in-${it}`, it]),
  );
  const figure = element(
    "div",
    { class: "trend", role: "img", "aria-label": label },
    scale,
    plot,
    timeAxis(start, length),
  );
  return [figure, element("div", { class: "row" }, legend(outcomes))];
}

export function historySection(path, { scope, signal }) {
  const [heading, body, nextTurn] = [element("h2"), element("div"), turns(signal)];
  // Going back to this page finds it as it was left.
  const left = { ...history.state };
  const period = select("Period", PERIODS);
  Object.assign(period, { value: left.period ?? USUAL_PERIOD, hidden: !scope.hasArchive });
  const section = element(
    "section",
    { hidden: "", "aria-label": "Runs" },
    element("div", { class: "row" }, heading, period),
    body,
  );
  let [job, answer, shown, asked] = [null, null, left.rows ?? FIRST_ROWS, null];

  const isShown = (run) => run.uid === job.uid && (run.archived ? run.attempts === job.attempt : Boolean(job.state));

  function row(run, hasNamesakes) {
    const attempt = run.archived ? `Attempt ${run.attempts}` : "Current attempt";
    const ofSchedule = [run.name, run.archived && run.attempts > 1 && `, attempt ${run.attempts}`];
    const ofApplication = [attempt, hasNamesakes && ` of ${run.uid === job.uid ? "this job" : run.uid.slice(0, 8)}`];
    const attributes = { href: addressOf(run), "aria-current": isShown(run) ? "page" : null };
    const link = element("a", attributes, job.kind === "schedule" ? ofSchedule : ofApplication);
    return [
      keyOf(run),
      link,
      status(run.status),
      localTime(startOf(run)),
      duration(run),
      run.attention ? withLocalTimes(run.attention.message) : run.cause,
    ];
  }

  function draw() {
    const { items, total, problems } = answer;
    const hasNamesakes = items.some((run) => run.uid !== job.uid);
    const rows = items.slice(0, shown).map((run) => row(run, hasNamesakes));
    const more = total > rows.length && shown < MOST_RUNS && button("more", "Show more");
    const none = scope.hasArchive ? "It has no runs in this period." : "It has no runs in the cluster.";
    patch(
      body,
      picture(items, isShown),
      rows.length > 0
        ? table([job.kind === "schedule" ? "Run" : "Attempt", "Outcome", "Started", "Duration", "Cause"], rows)
        : muted(none),
      total > FIRST_ROWS && element("p", { class: "row muted" }, `${rows.length} of ${total} shown `, more),
      problems.map((problem) => element("p", { class: "mistake" }, problem)),
    );
  }

  // An application's own attempts are all listed, however old it is.
  function since() {
    const isOld = Date.parse(job.created) < Date.now() - Number.parseInt(period.value, 10) * 86_400_000;
    return job.kind === "application" && isOld && period.value === USUAL_PERIOD ? job.created : period.value;
  }

  function search(firstNewRow) {
    history.replaceState({ ...history.state, period: period.value, rows: shown }, "");
    let focus = firstNewRow;
    const parameters = () => ({ since: since(), limit: Math.min(Math.max(USUAL_RUNS, shown), MOST_RUNS) });
    const show = (news) => {
      answer = news;
      draw();
      body.querySelectorAll("tbody a")[focus]?.focus();
      if (left.scroll) {
        scrollTo(0, left.scroll);
      }
      [focus, left.scroll] = [];
    };
    const fail = (failure) => {
      answer = null;
      patch(body, muted(failure.message));
    };
    follow(`/jobs/${path}/runs`, { parameters, signal: nextTurn(), interval: () => REFRESH_MILLISECONDS }, show, fail);
  }

  period.addEventListener("input", () => search());
  onActions(body, {
    more() {
      shown += MORE_ROWS;
      search(body.querySelectorAll("tbody a").length);
    },
  });

  // Takes the job's latest report, or null if that may no longer be shown.
  function update(news) {
    job = news;
    section.hidden = !(job?.kind === "schedule" || (job?.kind === "application" && scope.hasArchive));
    if (section.hidden) {
      [answer, asked] = [null, null];
      nextTurn();
      patch(body);
      return;
    }
    patch(heading, job.kind === "schedule" ? "Runs" : "Attempts and earlier runs");
    const state = JSON.stringify([
      job.revision,
      job.archivedAttempts.length,
      job.runs.map((run) => run.uid + run.status),
    ]);
    if (state !== asked) {
      asked = state;
      search();
    } else if (answer) {
      draw();
    }
  }

  return { section, update };
}

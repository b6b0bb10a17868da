// What each team has reserved, as a chart and a table.

import { follow, turns, withQuery } from "./api.js";
import { element, fill, patch } from "./dom.js";
import { percent } from "./format.js";
import { legend, muted, PERIODS, refusal, select, showProblems, table } from "./parts.js";

const GROUPS_DRAWN = 30;
const REFRESH_MILLISECONDS = 15_000;
const TYPING_MILLISECONDS = 300;
const MEASURES = { coreHours: "Core-hours", gibHours: "GiB-hours", gpuHours: "GPU-hours" };
const FAILED_SHARES = { coreHours: "failedCoreShare", gibHours: "failedGibShare" };
const USUAL = { by: "namespace", label: "team", since: "30d", measure: "coreHours" };

const figure = (number) =>
  number.toLocaleString([], number < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

function groupLink({ group }, { by, label, since }) {
  const filter = by === "namespace" ? { namespace: group } : { q: group ? `${label}=${group}` : `!${label}` };
  return element("a", { href: withQuery("/", { ...filter, since }) }, group || `No label ${label}`);
}

function chart(groups, choice) {
  const { measure } = choice;
  const largest = groups[0][measure] || 1;
  const rows = groups.slice(0, GROUPS_DRAWN).map((group) => {
    const [share, failed] = [group[measure] / largest, group[FAILED_SHARES[measure]] ?? 0];
    const onFailures = failed > 0 ? `, ${percent(failed)} of them on attempts that failed` : "";
    const title = `${figure(group[measure])} ${MEASURES[measure]}${onFailures}`;
    const bar = (name, left, width) =>
      width > 0 && element("span", { class: name, style: `left: ${percent(left)}; width: ${percent(width)}` });
    const bars = [bar("in-running", 0, share * (1 - failed)), bar("in-failed", share * (1 - failed), share * failed)];
    const track = element("div", { class: "track", role: "img", "aria-label": title, title }, bars);
    return element(
      "div",
      { "data-key": group.group },
      groupLink(group, choice),
      track,
      element("span", {}, figure(group[measure])),
    );
  });
  const title = `${MEASURES[measure]} reserved${groups.length > rows.length ? `, by the ${rows.length} largest` : ""}`;
  const kinds = FAILED_SHARES[measure] && legend({ "in-running": "other attempts", "in-failed": "failed attempts" });
  return [
    element("div", { class: "row" }, element("h2", {}, title), kinds),
    element("div", { class: "runs usage" }, rows),
  ];
}

function figures(groups, choice) {
  const headings = ["Runs", "Attempts", "Failures", ...Object.values(MEASURES)];
  const rows = groups.map((it) => [
    it.group,
    groupLink(it, choice),
    ...[it.runs, it.attempts, it.failures, it.coreHours, it.gibHours, it.gpuHours].map(figure),
  ]);
  const partial = groups.reduce((sum, group) => sum + group.partial, 0);
  return [
    table([choice.by === "namespace" ? "Namespace" : choice.label, ...headings], rows, { class: "figures" }),
    partial > 0 && muted(`${partial} of the attempts were not watched throughout, and may have reserved more.`),
  ];
}

export function usageView({ main, signal }) {
  const controls = {
    by: select("Group by", { namespace: "By namespace", label: "By label" }),
    label: element("input", { "aria-label": "The label's key", class: "short" }),
    since: select("Period", PERIODS),
    measure: select("Measure", MEASURES),
  };
  const [given, nextTurn] = [new URLSearchParams(location.search), turns(signal)];
  const picture = element(
    "section",
    { "aria-label": "Chart" },
    element("p", { class: "empty" }, "Reading the archive…"),
  );
  const sums = element("section", { "aria-label": "Figures", hidden: "" });

  const chosen = () =>
    Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value || USUAL[name]]));
  // The last answer, with the choice that it is for.
  let known = null;

  function draw() {
    const choice = { ...known.choice, measure: chosen().measure };
    const groups = known.items.toSorted((one, other) => other[choice.measure] - one[choice.measure]);
    const none = element("p", { class: "empty" }, "No attempt that you may see has ended in this period.");
    patch(picture, groups.length > 0 ? chart(groups, choice) : none);
    fill(sums, groups.length > 0 && figures(groups, choice));
  }

  function markBusy(isBusy) {
    [picture, sums].map((part) => Object.assign(part, { ariaBusy: isBusy ? "true" : null }));
  }

  function search(signal) {
    const choice = chosen();
    const show = ({ items, problems }) => {
      known = { items, choice };
      markBusy(false);
      showProblems(problems);
      draw();
    };
    const fail = (failure) => {
      known = null;
      markBusy(false);
      patch(picture, refusal(failure));
      fill(sums);
    };
    const parameters = () => ({ since: choice.since, by: choice.by === "label" ? `label:${choice.label}` : choice.by });
    follow("/usage", { parameters, signal, interval: () => REFRESH_MILLISECONDS }, show, fail);
  }

  function onInput({ target }) {
    const unusual = Object.entries(chosen()).filter(([name, value]) => value !== USUAL[name]);
    history.replaceState(null, "", withQuery("/usage", Object.fromEntries(unusual)));
    controls.label.hidden = chosen().by !== "label";
    if (target === controls.measure && known) {
      draw();
    } else {
      markBusy(true);
      setTimeout(search, target === controls.label ? TYPING_MILLISECONDS : 0, nextTurn());
    }
  }

  for (const [name, control] of Object.entries(controls)) {
    control.value = given.get(name) ?? USUAL[name];
    control.addEventListener("input", onInput);
  }
  document.title = "Usage · firesteel";
  main.append(
    element("div", { class: "row" }, element("h1", { tabindex: -1 }, "Usage"), Object.values(controls)),
    picture,
    sums,
  );
  onInput({});
}

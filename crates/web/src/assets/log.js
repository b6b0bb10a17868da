// A job's log. It follows the end at first, and loads the whole when someone wants to read or search that.

import { follow, read, turns } from "./api.js";
import { element, fill, isSelected, onActions, patch } from "./dom.js";
import { counted } from "./format.js";
import { button, options, select } from "./parts.js";

const TAIL = 200;
// The browser lays out only the blocks that are in view, so a log of any length scrolls well.
const LINES_IN_A_BLOCK = 200;
const MOST_MATCHES = 10_000;
const REFRESH_MILLISECONDS = 3000;
const RESTING_MILLISECONDS = 60_000;
const LEADS = { cluster: "Master", connect: "Server" };

function blocksOf(text) {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const block = (_, at) => lines.slice(at * LINES_IN_A_BLOCK, (at + 1) * LINES_IN_A_BLOCK).join("");
  return { count: lines.length, blocks: Array.from({ length: Math.ceil(lines.length / LINES_IN_A_BLOCK) }, block) };
}

// Each match is its block's number, and where it starts and ends in that block.
function matchesIn(blocks, words) {
  const [pattern, found] = [new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi"), []];
  for (const [block, text] of words ? blocks.entries() : []) {
    for (const { index, 0: match } of text.matchAll(pattern)) {
      if (found.push([block, index, index + match.length]) === MOST_MATCHES) {
        return found;
      }
    }
  }
  return found;
}

export function logSection(path, { signal }) {
  const source = select("Whose log", {});
  const search = element("input", {
    type: "search",
    "aria-label": "Search the log",
    placeholder: "Search the whole log",
  });
  const [steps, note, reason] = [
    element("span", { class: "row" }),
    element("p", { class: "row muted" }),
    element("p", { hidden: "" }),
  ];
  const view = element("pre", { tabindex: 0, role: "log", "aria-label": "Log", "aria-live": "off", hidden: "" });
  const tools = element("div", { class: "row tools" }, source, search, steps, button("download", "Download"));
  const top = element("div", { class: "row" }, element("h2", {}, "Log"), tools);
  const section = element("section", { hidden: "", "aria-label": "Log section" }, top, reason, view, note);
  const nextTurn = turns(signal);
  let [job, asked, isWhole] = [null, null, false];
  // What is on the screen, and a newer end that waits until the reader has done with that.
  let [shown, waiting] = [{ blocks: [], count: 0 }, null];
  let [matches, current] = [[], 0];

  const wanted = () => ({ uid: job.uid, attempt: job.state ? null : job.attempt, executor: source.value });
  const isAtEnd = () => view.scrollTop + view.clientHeight >= view.scrollHeight - 4;

  function drawNote() {
    const all = shown.count < TAIL && !isWhole ? null : button("whole", "Show the whole log");
    const follows = button("follow", job.ended ? "Go to its end" : "Follow its end");
    const ofTail = [all && `The last ${TAIL} lines. `, all, waiting !== null && button("follow", "Show the new lines")];
    fill(note, !view.hidden && (isWhole ? [`The whole log, ${counted(shown.count, "line")}. `, follows] : ofTail));
  }

  function draw(text) {
    [shown, waiting] = [{ ...blocksOf(text), text }, null];
    view.replaceChildren(...shown.blocks.map((block) => element("div", {}, block)));
    view.hidden = shown.count === 0;
    view.classList.toggle("whole", isWhole);
    view.scrollTop = isWhole ? 0 : view.scrollHeight;
    [matches, current] = [[], 0];
    fill(steps);
    drawNote();
  }

  function showTail(text) {
    fill(reason, !text && "The log is empty.");
    reason.className = "muted";
    if (text === shown.text) {
      return;
    }
    if (view.hidden || (isAtEnd() && !isSelected(view))) {
      draw(text);
    } else {
      waiting = text;
      drawNote();
    }
  }

  // The lines that were read stay, since they may be all that is left of a pod that has gone.
  function fail(failure) {
    fill(reason, failure.message);
    // That there is no log, or none for this visitor, is no fault.
    reason.className = [403, 404, 410].includes(failure.status) ? "muted" : "mistake";
    if (failure.isRefusal) {
      draw("");
    }
    drawNote();
  }

  function followTail() {
    isWhole = false;
    const interval = () => (job.ended ? RESTING_MILLISECONDS : REFRESH_MILLISECONDS);
    const parameters = () => ({ ...wanted(), tail: TAIL });
    follow(`/jobs/${path}/log`, { parameters, form: "text", signal: nextTurn(), interval }, showTail, fail);
  }

  function restart() {
    [isWhole, search.value] = [false, ""];
    draw("");
    fill(reason);
    fill(note, "Reading the log…");
    followTail();
  }

  async function loadWhole() {
    const signal = nextTurn();
    isWhole = true;
    fill(note, "Reading the whole log…");
    try {
      draw(await read(`/jobs/${path}/log`, wanted(), { form: "text", signal }));
      fill(reason);
      find();
    } catch (failure) {
      if (!signal.aborted) {
        isWhole = false;
        fail(failure);
        fill(note, button("whole", "Try again"), button("follow", "Go to its end"));
      }
    }
  }

  function goTo(number) {
    const marked = view.querySelector("mark")?.parentNode;
    marked?.replaceChildren(marked.textContent);
    current = (number + matches.length) % matches.length;
    if (matches.length > 0) {
      const [[block, start, end], { blocks }] = [matches[current], shown];
      const mark = element("mark", {}, blocks[block].slice(start, end));
      view.children[block].replaceChildren(blocks[block].slice(0, start), mark, blocks[block].slice(end));
      mark.scrollIntoView({ block: "center", container: "nearest" });
    }
    const total = `${matches.length}${matches.length === MOST_MATCHES ? " or more" : ""}`;
    const count = element("span", { role: "status" }, matches.length > 0 ? `${current + 1} of ${total}` : "No match");
    fill(
      steps,
      search.value && [count, matches.length > 1 && [button("previous", "Previous"), button("next", "Next")]],
    );
  }

  function find() {
    matches = matchesIn(shown.blocks, search.value);
    goTo(0);
  }

  async function download() {
    try {
      const href = URL.createObjectURL(await read(`/jobs/${path}/log`, wanted(), { form: "blob", signal }));
      const name = source.value || [job.name, job.attempt].filter(Boolean).join("-attempt-");
      element("a", { href, download: `${name}.log` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (failure) {
      fail(failure);
    }
  }

  source.addEventListener("input", restart);
  search.addEventListener("input", () => (isWhole ? view.matches(".whole") && find() : loadWhole()));
  search.addEventListener("keydown", ({ key, shiftKey }) => key === "Enter" && goTo(current + (shiftKey ? -1 : 1)));
  onActions(section, {
    download,
    whole: () => loadWhole().then(() => view.focus({ preventScroll: true })),
    follow: restart,
    next: () => goTo(current + 1),
    previous: () => goTo(current - 1),
  });

  function drawSources() {
    const kept = (job.record?.failedExecutors ?? []).filter(({ log }) => log).map(({ pod }) => pod);
    const live = job.pods.filter(({ role }) => role === "executor" || role === "worker").map(({ name }) => name);
    const names = [...new Set([...kept, ...live, source.value].filter(Boolean))];
    patch(
      source,
      options({ "": LEADS[job.kind] ?? "Driver" }),
      names.map((name) => options({ [name]: name })),
    );
    source.hidden = names.length === 0;
  }

  // Takes the job's latest report, or null if that may no longer be shown.
  function update(news) {
    job = news ?? job;
    const refusal = news?.withheld.log;
    section.hidden = !news || news.kind === "schedule";
    tools.hidden = Boolean(refusal);
    if (section.hidden || refusal) {
      asked = null;
      nextTurn();
      job && draw("");
      fill(reason, refusal);
      reason.className = "muted";
      return;
    }
    drawSources();
    const state = JSON.stringify([job.attempt, job.status, job.deleted, job.record?.log?.path]);
    if (asked === null) {
      restart();
    } else if (state !== asked && !isWhole) {
      followTail();
    }
    asked = state;
  }

  return { section, update };
}

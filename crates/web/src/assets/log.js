// A job's log. It follows the end at first, and loads the whole when someone wants to read or search that.

import { follow, read, turns } from "./api.js";
import { element, fill, isSelected, onActions, patch } from "./dom.js";
import { counted, localTime } from "./format.js";
import { button, options, select } from "./parts.js";

const TAIL = 200;
// The browser lays out only the blocks that are in view, so a log of any length scrolls well.
const LINES_IN_A_BLOCK = 200;
const MOST_MATCHES = 10_000;
const REFRESH_MILLISECONDS = 3000;
const RESTING_MILLISECONDS = 60_000;
const RETRY_MILLISECONDS = 10_000;
const FRESH_MILLISECONDS = 10_000;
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
  // `state` changes whenever the job may have got another log, or a last part of it.
  let [job, state, isLoading] = [null, null, false];
  // What is on the screen, and a newer end that waits until the reader has done with that.
  let [shown, waiting] = [{ blocks: [], count: 0 }, null];
  let [matches, current] = [[], 0];

  const wanted = () => ({ uid: job.uid, attempt: job.state ? null : job.attempt, executor: source.value });
  const isAtEnd = () => view.scrollTop + view.clientHeight >= view.scrollHeight - 4;
  const isFinal = () => shown.whole.hadEnded && shown.whole.state === state;

  function wholeNote() {
    const size = counted(shown.count, "line");
    const asOf = [`The whole log as of ${localTime(shown.whole.at)}, ${size}. `, button("whole", "Read it again")];
    return [
      isFinal() ? `The whole log, ${size}. ` : asOf,
      button("follow", job.ended ? "Go to its end" : "Follow its end"),
    ];
  }

  function drawNote() {
    const ofTail = [
      shown.count >= TAIL && [`The last ${TAIL} lines. `, button("whole", "Show the whole log")],
      waiting !== null && button("catchUp", "Show the new lines"),
    ];
    fill(note, isLoading ? "Reading the log…" : shown.whole ? wholeNote() : ofTail);
  }

  // `whole` says when the whole log was read, if this is not just its end.
  function draw(text, whole) {
    [shown, waiting, matches, current] = [{ ...blocksOf(text), text, whole }, null, [], 0];
    view.replaceChildren(...shown.blocks.map((block) => element("div", {}, block)));
    view.hidden = shown.count === 0;
    view.classList.toggle("whole", Boolean(whole));
    view.scrollTop = whole ? 0 : view.scrollHeight;
    fill(steps);
    drawNote();
  }

  function say(words, isFault = false) {
    fill(reason, words);
    reason.className = isFault ? "mistake" : "muted";
  }

  function showTail(text) {
    isLoading = false;
    say(!text && "The log is empty.");
    if (shown.whole || (text !== shown.text && (view.hidden || (isAtEnd() && !isSelected(view))))) {
      draw(text);
    } else {
      waiting = text === shown.text ? null : text;
      drawNote();
    }
  }

  // The lines that were read stay, since they may be all that is left of a pod that has gone.
  function fail(failure) {
    isLoading = false;
    say(failure.message, ![403, 404, 410].includes(failure.status));
    failure.isRefusal ? draw("") : drawNote();
  }

  function followTail() {
    const interval = () => (job.ended ? RESTING_MILLISECONDS : REFRESH_MILLISECONDS);
    const parameters = () => ({ ...wanted(), tail: TAIL });
    follow(`/jobs/${path}/log`, { parameters, form: "text", signal: nextTurn(), interval }, showTail, fail);
  }

  function restart() {
    [isLoading, search.value] = [true, ""];
    draw("");
    say();
    followTail();
  }

  async function loadWhole() {
    const [signal, whole] = [nextTurn(), { at: new Date().toISOString(), hadEnded: Boolean(job.ended), state }];
    isLoading = "whole";
    drawNote();
    try {
      const text = await read(`/jobs/${path}/log`, wanted(), { form: "text", signal });
      isLoading = false;
      draw(text, whole);
      say();
    } catch (failure) {
      if (signal.aborted) {
        return;
      }
      fail(failure);
      if (!shown.whole) {
        setTimeout(() => signal.aborted || followTail(), RETRY_MILLISECONDS);
      }
    }
    find();
  }

  // "No match" must not be said of a log that has grown since it was read.
  function onSearch() {
    const isFresh = shown.whole && (isFinal() || Date.now() - Date.parse(shown.whole.at) < FRESH_MILLISECONDS);
    if (isLoading !== "whole") {
      isFresh || !search.value ? find() : loadWhole();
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
      // Only the log is to move, and not the page with its search box.
      const page = scrollY;
      mark.scrollIntoView({ block: "center" });
      scrollTo(0, page);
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
  search.addEventListener("input", onSearch);
  search.addEventListener("keydown", ({ key, shiftKey }) => key === "Enter" && goTo(current + (shiftKey ? -1 : 1)));
  onActions(section, {
    download,
    whole: () => loadWhole().then(() => view.focus({ preventScroll: true })),
    follow() {
      search.value = "";
      view.focus({ preventScroll: true });
      followTail();
    },
    catchUp() {
      draw(waiting);
      view.focus({ preventScroll: true });
    },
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
      [state, isLoading] = [null, false];
      nextTurn();
      draw("");
      say(refusal);
      return;
    }
    drawSources();
    const before = state;
    state = JSON.stringify([job.attempt, job.status, job.deleted, job.record?.log?.path]);
    if (before === null) {
      restart();
    } else if (state !== before) {
      shown.whole || isLoading === "whole" ? drawNote() : followTail();
    }
  }

  return { section, update };
}

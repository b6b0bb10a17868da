// Keeps the jobs up to date, and shows the view that the address names.

import { element, isPressed, refill } from "./elements.js";
import { jobView } from "./job.js";
import { listView } from "./list.js";

const PAUSE_MILLISECONDS = 500;
const RETRY_MILLISECONDS = 2000;

const store = { jobs: new Map(), newestFirst: [], isLoaded: false, hasProblems: false, namespace: null };
let view;

function showProblems(problems) {
  const banner = document.getElementById("problems");
  refill(
    banner,
    problems.map((problem) => element("div", {}, problem)),
  );
  banner.hidden = problems.length === 0;
  store.hasProblems = problems.length > 0;
}

function takeNews(news) {
  if (news.isWhole) {
    store.jobs.clear();
  }
  for (const uid of news.deleted) {
    store.jobs.delete(uid);
  }
  for (const job of news.jobs) {
    const labels = Object.entries(job.labels).map((label) => label.join("="));
    const words = [job.name, job.namespace, job.queue, job.state, ...labels].join(" ").toLowerCase();
    store.jobs.set(job.uid, { ...job, words, order: Date.parse(job.created) });
  }
  store.newestFirst = [...store.jobs.values()].sort((a, b) => b.order - a.order || (a.name < b.name ? -1 : 1));
  store.isLoaded = news.problems !== null;
  showProblems((news.problems ?? []).map((problem) => `This may be incomplete or out of date: ${problem}.`));
}

async function read(path) {
  const response = await fetch(path);
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response.json();
}

async function keepUp() {
  let revision = 0;
  for (;;) {
    let pause = PAUSE_MILLISECONDS;
    try {
      if (revision === 0) {
        const { cluster, namespace } = await read("/api/scope");
        store.namespace = namespace;
        document.getElementById("scope").textContent = `${namespace ?? "All namespaces"} at ${cluster}`;
      }
      const news = await read(`/api/jobs?since=${revision}`);
      revision = news.revision;
      takeNews(news);
    } catch {
      showProblems([
        "firesteel ui does not answer, so this is out of date. Start it again, and this page will reconnect.",
      ]);
      [revision, pause] = [0, RETRY_MILLISECONDS];
    }
    if (!isPressed()) {
      view.update();
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

function route(event) {
  const job = location.hash.match(/^#\/job\/((?:[a-z0-9.-]+\/){3}[a-z0-9.-]+)$/);
  view?.close();
  view = job ? jobView(job[1], read) : listView(store);
  document.querySelector("main").replaceChildren(...view.elements);
  view.update();
  if (event) {
    document.querySelector("h1").focus();
  }
}

function setUpTheme() {
  const root = document.documentElement;
  if (localStorage.theme) {
    root.dataset.theme = localStorage.theme;
  }
  document.getElementById("theme").addEventListener("click", () => {
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = localStorage.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  });
}

setUpTheme();
addEventListener("hashchange", route);
route();
keepUp();

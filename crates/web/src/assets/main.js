// Shows the view that the address names.

import { follow, takeSecret } from "./api.js";
import { element, fill, patch } from "./dom.js";
import { jobView } from "./job.js";
import { listAddress, listView } from "./list.js";
import { refusal, showProblems } from "./parts.js";
import { usageView } from "./usage.js";

const main = document.querySelector("main");
let [scope, view] = [null, new AbortController()];

function drawNavigation() {
  const link = (href, label) => {
    const isCurrent = new URL(href, location).pathname === location.pathname;
    return element("a", { href, "aria-current": isCurrent ? "page" : null }, label);
  };
  patch(document.querySelector("nav"), link(listAddress(), "Jobs"), scope.hasArchive && link("/usage", "Usage"));
}

function noSuchView() {
  document.title = "No such page · firesteel";
  const form = element("code", {}, "/job/API/KIND/NAMESPACE/NAME");
  const jobs = element("a", { href: listAddress() }, "the list of jobs");
  const words = element("p", {}, "The address of a job has the form ", form, ". Or go to ", jobs, ".");
  main.append(element("section", { class: "empty" }, element("h1", { tabindex: -1 }, "There is no such page"), words));
}

function route(isNavigation) {
  view.abort();
  view = new AbortController();
  main.replaceChildren();
  showProblems([]);
  const page = { main, scope, signal: view.signal, isNavigation, drawNavigation };
  const job = location.pathname.match(/^\/job\/((?:[^/]+\/){3}[^/]+)\/?$/);
  if (location.pathname === "/") {
    listView(page);
  } else {
    job ? jobView(page, job[1]) : location.pathname === "/usage" ? usageView(page) : noSuchView();
    scrollTo(0, 0);
    document.querySelector("h1").focus({ preventScroll: true });
  }
  drawNavigation();
}

// A link within the page changes the view with no reload.
function onClick(event) {
  const link = event.target.closest("a[href]");
  const isPlain = event.button === 0 && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (isPlain && link && !link.target && !link.download && !link.pathname.startsWith("/oauth2/")) {
    event.preventDefault();
    // The view must end first, since it remembers its place by its own address.
    view.abort();
    history.replaceState({ ...history.state, scroll: scrollY }, "");
    history.pushState(null, "", link.href);
    route(true);
  }
}

// A fragment does not survive a login, so views have paths. One that is written as a fragment means the same.
function takeFragment() {
  if (/^#\/(?![/\\])/.test(location.hash)) {
    history.replaceState(null, "", location.hash.slice(1));
  }
}

function start(answer) {
  scope = answer;
  const where = `${scope.namespaces?.join(", ") ?? "All namespaces"} at ${scope.cluster}`;
  const signOut = element("a", { href: "/oauth2/sign_out?rd=/signed-out" }, "Sign out");
  const who = element("span", { title: `Groups: ${scope.groups?.join(", ")}` }, scope.user);
  fill(document.getElementById("scope"), scope.user ? [who, " · ", signOut] : where);
  addEventListener("click", onClick);
  addEventListener("popstate", () => {
    view.abort();
    takeFragment();
    route(true);
  });
  route(false);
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

history.scrollRestoration = "manual";
setUpTheme();
await takeSecret();
takeFragment();
follow("/scope", { parameters: () => ({}), signal: view.signal }, start, (failure) => patch(main, refusal(failure)));

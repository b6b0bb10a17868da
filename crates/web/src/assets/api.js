// Asks the server for data, and keeps asking for as long as a view is open.

const PAUSE_MILLISECONDS = 500;
const RETRY_MILLISECONDS = 2000;
const LONGEST_RETRY_MILLISECONDS = 20_000;

export class Failure extends Error {
  // The status is 0 if no answer came.
  constructor(status, message, isShared = false) {
    super(message);
    Object.assign(this, { status, isShared });
  }

  // What was shown before must not stay on the screen.
  get isRefusal() {
    return this.status === 401 || this.status === 403;
  }
}

// A cookie would also go to every other port of this machine, such as a job's own UI, so the secret is stored apart.
export function takeSecret() {
  const url = new URL(location);
  if (url.searchParams.has("token")) {
    localStorage.token = url.searchParams.get("token");
    url.searchParams.delete("token");
    history.replaceState(null, "", url);
  }
}

export function withQuery(path, parameters) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

// The form is json, text or blob.
export async function read(path, parameters = {}, { form = "json", signal } = {}) {
  const headers = localStorage.token ? { authorization: `Bearer ${encodeURIComponent(localStorage.token)}` } : {};
  const response = await fetch(withQuery(`/api${path}`, parameters), { headers, signal }).catch(() => {
    throw new Failure(0, "firesteel ui does not answer, so this is out of date. This page will keep trying.");
  });
  if (!response.ok) {
    const { message } = await response.json().catch(() => ({}));
    const isShared = response.headers.get("www-authenticate")?.includes("shared");
    throw new Failure(response.status, message ?? `The server answered ${response.status}.`, isShared);
  }
  return response[form]().catch(() => {
    throw new Failure(0, "The answer broke off before its end.");
  });
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

// A browser has only a few connections to one server, so a tab that is hidden gives its own up.
async function whileVisible(signal, ask) {
  while (!signal.aborted) {
    const [turn, change] = [new AbortController(), Promise.withResolvers()];
    const either = AbortSignal.any([signal, turn.signal]);
    document.addEventListener("visibilitychange", () => change.resolve([]), { signal: either });
    const asked = document.hidden ? [] : [ask(either).then((answer) => [answer])];
    const answers = await Promise.race([change.promise, ...asked]).finally(() => turn.abort());
    if (answers.length > 0) {
      return answers[0];
    }
  }
}

// Reads the path again and again until the signal aborts. The server holds a request back until its answer would differ
// from the revision in `after`. For a route with no revisions, `interval` says how long to wait instead.
export async function follow(path, { parameters, form, signal, interval = () => PAUSE_MILLISECONDS }, show, fail) {
  let [after, failures] = [null, 0];
  while (!signal.aborted) {
    try {
      const answer = await whileVisible(signal, (signal) => read(path, { ...parameters(), after }, { form, signal }));
      signal.throwIfAborted();
      [after, failures] = [answer.revision, 0];
      show(answer);
    } catch (error) {
      if (signal.aborted) {
        return;
      }
      [after, failures] = [null, failures + 1];
      fail(error);
    }
    await pause(failures ? Math.min(failures * RETRY_MILLISECONDS, LONGEST_RETRY_MILLISECONDS) : interval());
  }
}

// Returns a function that ends the work whose signal it gave last, and gives a signal for the next.
export function turns(signal) {
  let current;
  return () => {
    current?.abort();
    current = new AbortController();
    return AbortSignal.any([signal, current.signal]);
  };
}

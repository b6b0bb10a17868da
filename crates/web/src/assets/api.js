// Asks the server for data, and keeps asking for as long as a view is open.

const PAUSE_MILLISECONDS = 500;
const RETRY_MILLISECONDS = 2000;
const LONGEST_RETRY_MILLISECONDS = 20_000;

export class Failure extends Error {
  // The status is 0 if no answer came. `isShared` says that signing in may help, and `isGone` that the job is.
  constructor(status, message, { isShared, isGone } = {}) {
    super(message);
    Object.assign(this, { status, isShared, isGone });
  }

  // What was shown before must not stay on the screen.
  get isRefusal() {
    return this.status === 401 || this.status === 403;
  }
}

// A cookie would also go to every other port of this machine, such as a job's own UI, so the secret is stored apart. An
// old address must not spoil a secret that works, and a shared page has none.
export async function takeSecret() {
  const url = new URL(location);
  const token = url.searchParams.get("token");
  if (token) {
    const scope = await read("/scope", {}, { token }).catch(() => null);
    if (scope && !scope.user) {
      localStorage.token = token;
    }
    url.searchParams.delete("token");
    history.replaceState(null, "", url);
  }
}

export function withQuery(path, parameters) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

// The form is json, text or blob.
export async function read(path, parameters = {}, { form = "json", signal, token = localStorage.token } = {}) {
  const headers = token ? { authorization: `Bearer ${encodeURIComponent(token)}` } : {};
  const response = await fetch(withQuery(`/api${path}`, parameters), { headers, signal }).catch(() => {
    throw new Failure(0, "firesteel ui does not answer, so this is out of date. This page will keep trying.");
  });
  if (!response.ok) {
    const { message, gone } = await response.json().catch(() => ({}));
    const isShared = response.headers.get("www-authenticate")?.includes("shared");
    if (isShared) {
      localStorage.removeItem("token");
    }
    throw new Failure(response.status, message ?? `The server answered ${response.status}.`, {
      isShared,
      isGone: gone,
    });
  }
  return response[form]().catch(() => {
    throw new Failure(0, "The answer broke off before its end.");
  });
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

// A browser has only a few connections to one server, so a tab that is hidden gives its own up.
async function whileVisible(signal, ask) {
  for (let wasHidden = false; !signal.aborted; wasHidden = true) {
    const [turn, change] = [new AbortController(), Promise.withResolvers()];
    const either = AbortSignal.any([signal, turn.signal]);
    document.addEventListener("visibilitychange", () => change.resolve([]), { signal: either });
    const asked = document.hidden ? [] : [ask(either, wasHidden).then((answer) => [answer])];
    const answers = await Promise.race([change.promise, ...asked]).finally(() => turn.abort());
    if (answers.length > 0) {
      return answers[0];
    }
  }
}

// Reads the path again and again until the signal aborts. The server holds a request back until its answer would differ
// from the revision in `after`. For a route with no revisions, `interval` says how long to wait instead. `fail` may
// return how long to wait before the next try.
export async function follow(path, { parameters, form, signal, interval = () => PAUSE_MILLISECONDS }, show, fail) {
  let [after, failures] = [null, 0];
  async function ask(signal, wasHidden) {
    // oauth2-proxy renews a login on whichever request comes first, and the new cookie is lost if that one is given up.
    if (after && !wasHidden && !localStorage.token) {
      await read("/scope");
    }
    return read(path, { ...parameters(), after: !wasHidden && after }, { form, signal });
  }
  while (!signal.aborted) {
    let wait;
    try {
      const answer = await whileVisible(signal, ask);
      signal.throwIfAborted();
      [after, failures] = [answer.revision, 0];
      show(answer);
      wait = interval();
    } catch (error) {
      if (signal.aborted) {
        return;
      }
      [after, failures] = [null, failures + 1];
      wait = fail(error) ?? Math.min(failures * RETRY_MILLISECONDS, LONGEST_RETRY_MILLISECONDS);
    }
    await pause(wait);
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

// @ts-check
// Keeps a page current, and adds a few keys. Every page and form works without it.

/** @typedef {{step: number, text: string}} Draft A reply that is still being written. */

const RETRY_MS = 1000;
const TOAST_MS = 6000;
const SETTLE_MS = 700;
/** Attributes that say what the reader has done, of which the server knows nothing. */
const READERS_OWN = new Set(["open", "aria-busy"]);

/** @param {string} id */
const byID = (id) => document.getElementById(id);
const page = /** @type {HTMLElement} */ (byID("page"));
const connection = /** @type {HTMLElement} */ (byID("connection"));

/** @type {EventSource | undefined} */
let stream;
/** @type {Draft} */
let draft = { step: 0, text: "" };
let retryTimer = 0;
let refreshing = false;
let changedMeanwhile = false;

/**
 * Makes a node like a fresh one and touches only what differs, so that focus, selection, typed text and open folds stay.
 * @param {Element} shown
 * @param {Element} fresh
 */
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh) || shown.hasAttribute("data-scripted")) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (READERS_OWN.has(name) || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const wanted = [...fresh.childNodes];
  const wantedIDs = new Set(wanted.map(idOf));
  for (const child of [...shown.children]) {
    if (child.id && !wantedIDs.has(child.id) && !holdsTyping(child)) child.remove();
  }
  // A node with an id is only ever patched into its own successor. So a button never comes to mean another command.
  const unnamed = [...shown.childNodes].filter((node) => !idOf(node));
  const named = new Map([...shown.children].map((child) => [child.id, child]));
  const placed = wanted.map((node) => {
    const old = idOf(node) ? named.get(idOf(node)) : takeFirst(unnamed, node.nodeName);
    if (old instanceof Element && node instanceof Element) patch(old, node);
    else if (old && old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
    return old ?? node;
  });
  for (const node of unnamed) node.remove();
  // Elements that are in order stay where they are, since moving one takes its focus away.
  /** @type {ChildNode | null} */
  let previous = null;
  for (const node of placed) {
    const inOrder = node.parentNode === shown && node instanceof Element &&
      (!previous || previous.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING);
    /** @type {ChildNode | null} */
    const next = previous ? previous.nextSibling : shown.firstChild;
    if (!inOrder && node !== next) shown.insertBefore(node, next);
    previous = node;
  }
}

/** @param {Node} node */
function idOf(node) {
  return node instanceof Element ? node.id : "";
}

/**
 * @param {ChildNode[]} nodes
 * @param {string} name
 */
function takeFirst(nodes, name) {
  const index = nodes.findIndex((node) => node.nodeName === name);
  return index < 0 ? undefined : nodes.splice(index, 1)[0];
}

/**
 * Words that were not sent stay, even if their task has ended.
 * @param {Element} element
 */
function holdsTyping(element) {
  return Boolean(element.querySelector("textarea")?.value);
}

/**
 * A reader at the end of a running task stays at its end.
 * @param {() => void} change
 */
function keepingUp(change) {
  const root = document.documentElement;
  const atEnd = page.dataset.task && scrollY > 0 && innerHeight + scrollY >= root.scrollHeight - 40;
  change();
  if (atEnd) scrollTo(0, root.scrollHeight);
}

/**
 * A button that decides something takes no click just after it has appeared or moved: that click was aimed at something else.
 * @param {() => void} change
 */
function settling(change) {
  const buttons = () => [...document.querySelectorAll(".ask button, .timeline button")];
  const tops = new Map(buttons().map((button) => [button, button.getBoundingClientRect().top]));
  change();
  for (const button of buttons()) {
    if (Math.abs(button.getBoundingClientRect().top - (tops.get(button) ?? Infinity)) < 2) continue;
    button.animate({ opacity: [0.3, 1], pointerEvents: ["none", "none"] }, SETTLE_MS);
  }
}

function showDraft() {
  const stored = Number(byID("transcript")?.dataset.step);
  byID("draft")?.replaceChildren(draft.step > stored ? draft.text : "");
}

async function refresh() {
  changedMeanwhile = refreshing;
  if (refreshing) return;
  refreshing = true;
  try {
    const response = await fetch(location.href);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("page");
    // What has been deleted is shown as gone. Any other failure may pass.
    if (!fresh || !(response.ok || response.status === 404)) throw new Error(response.statusText);
    settling(() => keepingUp(() => {
      patch(page, fresh);
      showDraft();
    }));
  } catch {
    reconnect();
  } finally {
    refreshing = false;
  }
  if (changedMeanwhile) await refresh();
}

/** Only a tab in view listens, since a browser allows a server six connections. */
function listen() {
  clearTimeout(retryTimer);
  stream?.close();
  if (document.hidden || !page.dataset.pulse) return;
  stream = new EventSource(`/live?task=${encodeURIComponent(page.dataset.task ?? "")}`);
  stream.addEventListener("error", reconnect);
  stream.addEventListener("pulse", (event) => {
    connection.textContent = "";
    if (event.data !== page.dataset.pulse) void refresh();
  });
  stream.addEventListener("draft", (event) => {
    draft = JSON.parse(event.data);
    keepingUp(showDraft);
  });
}

function reconnect() {
  stream?.close();
  clearTimeout(retryTimer);
  retryTimer = setTimeout(async () => {
    // A stream does not tell why it failed.
    const probe = await fetch("/static/icon.svg", { method: "HEAD" }).catch(() => undefined);
    if (probe?.status === 401) {
      connection.textContent = "Signed out. Run herma dashboard to sign in again.";
      return;
    }
    if (!probe) connection.textContent = "Herma is not answering. This page goes on once it is back.";
    listen();
  }, RETRY_MS);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = event.target;
  if (target instanceof HTMLTextAreaElement && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    target.form?.requestSubmit();
  }
  const inField = target instanceof HTMLTextAreaElement || target instanceof HTMLInputElement;
  if (inField && event.key === "Escape" && !event.isComposing) target.blur();
  if (inField || event.ctrlKey || event.metaKey || event.altKey) return;
  /** @type {HTMLElement | null | undefined} */
  let next;
  if (event.key === "/") {
    next = /** @type {HTMLElement | null} */ (document.querySelector("input[type=search], textarea"));
  } else if (event.key === "j" || event.key === "k") {
    const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".row-link, main summary")]);
    // The focus may be on something between two rows, or on nothing.
    const from = document.activeElement ?? document.body;
    if (event.key === "k") rows.reverse();
    const side = event.key === "j" ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    next = rows.find((row) => from.compareDocumentPosition(row) & side);
  }
  if (next) {
    event.preventDefault();
    next.focus();
  }
}

/**
 * A second click must not steer twice.
 * @param {SubmitEvent} event
 */
function onSubmit(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.ariaBusy) event.preventDefault();
  if (form.method === "post") form.ariaBusy = "true";
}

// What an action did is said once, and not again on a reload.
const address = new URL(location.href);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
  setTimeout(() => byID("done")?.replaceChildren(), TOAST_MS);
  byID("steer")?.scrollIntoView({ block: "end" });
}

document.addEventListener("keydown", onKey);
document.addEventListener("submit", onSubmit);
document.addEventListener("visibilitychange", listen);
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
listen();

// Keeps each `data-live` element current. The stream says when; the server draws the page.

const EVENTS = ["desk", "call", "trade", "market", "decision", "step", "reload"];
const LEAST_GAP_MS = 1000;
const MOST_GAP_MS = 5000; // prices and ages move with no event

let shown = Number(document.body.dataset.lastEvent);
let heard = shown;
let drawnAt = Date.now();
let drawing = false;
let stream;

// `own` asks for a page drawn after this visitor's own change, and not one shared with others.
export async function redraw(own = true) {
  drawnAt = Date.now();
  const reply = await fetch(location.href, { headers: own ? {} : { "tailkeeper-refresh": "1" } });
  if (!reply.ok) return;
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const upTo = Number(page.body.dataset.lastEvent);
  if (upTo < shown) return; // it was overtaken by a later one
  shown = upTo;
  for (const element of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(element.id);
    if (fresh && !holdsSelection(element)) morph(element, fresh);
  }
}

function holdsSelection(element) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(element, true);
}

// Changes only what differs, so focus, scrolling and open details stay as the reader left them.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

function morphChildren(old, fresh) {
  const wanted = new Set([...fresh.children].map(({ id }) => id));
  const byId = new Map();
  for (const child of [...old.children].filter(({ id }) => id)) {
    // A decision that is being read stays, though newer ones have pushed it off the list.
    if (!wanted.has(child.id) && child.open) fresh.lastElementChild.before(child.cloneNode(true));
    if (wanted.has(child.id) || child.open) byId.set(child.id, child);
    else child.remove();
  }
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = child.id ? byId.get(child.id) : !next?.id && next?.nodeName === child.nodeName && next;
    if (!match) {
      old.insertBefore(child, next);
      if (child.id) child.classList.add("arrived");
      continue;
    }
    while (next !== match && !next.id) next = drop(next);
    if (match === next) next = next.nextSibling;
    else old.insertBefore(match, next);
    morph(match, child);
  }
  while (next) next = drop(next);
}

function drop(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}

async function drawIfDue() {
  const gap = heard > shown ? LEAST_GAP_MS : MOST_GAP_MS;
  if (drawing || stream?.readyState !== EventSource.OPEN || Date.now() - drawnAt < gap) return;
  drawing = true;
  await redraw(false).catch(() => {}); // the stream's status already says when the keeper is away
  drawing = false;
}

// A hidden tab gives up its connection, of which a browser has only six for each site.
function connect() {
  stream?.close();
  if (document.hidden) return;
  const status = document.querySelector("#connection");
  const source = (stream = new EventSource(`/events?${document.body.dataset.stream}&after=${shown}`));
  source.onopen = source.onerror = ({ type }) => {
    status.textContent = type === "open" ? "Connected" : "Reconnecting…";
    status.className = type === "open" ? "open" : "";
    if (source.readyState === EventSource.CLOSED) setTimeout(connect, MOST_GAP_MS);
  };
  for (const type of EVENTS) {
    source.addEventListener(type, ({ lastEventId }) => {
      heard = Number(lastEventId);
      if (type === "reload") shown = -1;
      drawIfDue();
    });
  }
}

if (document.body.dataset.stream) {
  connect();
  document.addEventListener("visibilitychange", connect);
  setInterval(drawIfDue, 250);
}

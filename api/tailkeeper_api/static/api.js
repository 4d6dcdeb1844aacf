// Talking to the keeper, and running a form against it.

export const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
export const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

async function request(path, options) {
  const reply = await fetch(path, options).catch(() => {
    throw new Error("the keeper did not answer");
  });
  const body = await reply.json().catch(() => ({ detail: `the keeper answered HTTP ${reply.status}` }));
  if (!reply.ok) throw new Error(body.detail);
  return body;
}

export const get = (path) => request(path);

export const post = (path, body = {}) =>
  request(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

export function sentence(error) {
  const text = String(error.message || error).replace(/\.$/, "");
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

// Runs `work(fields, say, button)` one at a time. What it says, or throws, goes in the form's <output>.
export function onSubmit(form, work) {
  const output = form.querySelector("output");
  const say = (text, failed = false) => {
    output.textContent = text;
    output.classList.toggle("error", failed);
  };
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    say("");
    try {
      await work(Object.fromEntries(new FormData(form)), say, event.submitter);
    } catch (error) {
      say(sentence(error), true);
    } finally {
      form.ariaBusy = "false";
    }
  });
}

// A typed decimal as a whole number of its smallest units, with no rounding. Empty is 0.
export function scaled(text, places, what) {
  const typed = (text ?? "").trim();
  // "1,000" could be one or a thousand.
  const parts = /^[1-9]\d{0,2},\d{3}$/.test(typed) ? null : /^(\d{0,6})(?:[.,](\d*))?$/.exec(typed);
  const [, whole, fraction = ""] = parts ?? [];
  if (!parts || fraction.length > places) throw new Error(`${what} must be a number, such as 0.5`);
  return Number(whole + fraction.padEnd(places, "0"));
}

import { get, onSubmit, post, scaled, toBase64 } from "./api.js";
import { onSession, session, signedIn, signTransaction } from "./wallets.js";

const STEPS = {
  launch: "bind the agent",
  create: "create the coin",
  open: "open the pot",
  close: "close the launch",
};
const form = document.querySelector("#launch-form");

// Has the wallet sign each transaction in turn. Each has landed before the next is made.
async function seeThrough(progress, say) {
  while (progress.sign) {
    const { step, transaction, chain } = progress.sign;
    say(`Sign in your wallet to ${STEPS[step]}…`);
    const signed = await signTransaction(transaction, chain);
    say(`Waiting for the chain to ${STEPS[step]}…`);
    progress = await post(`/launches/${progress.mint}/send`, { transaction: signed });
  }
}

async function imageOf(file) {
  if (!file?.size) return null;
  if (file.size > form.elements.image.dataset.maxBytes) throw new Error("the image must be 1 MB or smaller");
  return toBase64(new Uint8Array(await file.arrayBuffer()));
}

onSubmit(form, async ({ fees, payee, script, image, first_buy, pot_percent, pot_seed, ...texts }, say) => {
  const coin = {
    ...texts,
    kind: "launch",
    image: await imageOf(image),
    script: script || null,
    first_buy: scaled(first_buy, 9, "the first buy"),
    pot_seed: scaled(pot_seed, 9, "the pot's seed"),
    pot_bps: scaled(pot_percent?.replace("%", ""), 2, "the pot's share"),
  };
  if (Math.max(coin.first_buy, coin.pot_seed) > 1000e9) throw new Error("an amount is at most 1,000 SOL");
  if (coin.pot_bps > 10000) throw new Error("the pot's share is at most 100%");
  coin.payee = { agent: null, me: await signedIn(), other: payee?.trim() }[fees];
  say("Preparing…");
  const progress = await post("/tokens", coin);
  try {
    await seeThrough(progress, say);
  } catch (error) {
    await listUnfinished();
    throw new Error(`${error.message.replace(/\.$/, "")}. See “Unfinished launches”, above`);
  }
  location.assign(`/coin/${progress.mint}`);
});

onSubmit(document.querySelector("#adopt-form"), async ({ mint }) => {
  await signedIn();
  location.assign(`/coin/${(await post("/tokens", { kind: "adopt", mint: mint.trim() })).mint}`);
});

function unfinishedRow({ plan, left, closable }) {
  const row = document.querySelector("#unfinished-row").content.firstElementChild.cloneNode(true);
  row.querySelector("b").textContent = `$${plan.ticker}`;
  row.querySelector("span").textContent = `Still to do: ${left.map((step) => STEPS[step]).join(", ") || "nothing"}`;
  row.querySelector("[value=close]").hidden = !closable;
  onSubmit(row, async (_, say, { value }) => {
    await signedIn();
    await seeThrough(await post(`/launches/${plan.mint}/${value}`), say);
    if (value === "finish") location.assign(`/coin/${plan.mint}`);
    else await listUnfinished();
  });
  return row;
}

async function listUnfinished() {
  const { items } = session.wallet ? await get("/launches").catch(() => ({})) : { items: [] };
  if (!items) return;
  document.querySelector("#unfinished-list").replaceChildren(...items.map(unfinishedRow));
  document.querySelector("#unfinished").hidden = !items.length;
}

// A field that does not apply is hidden, and left out of the form.
function showWhatApplies() {
  const { script, fees } = Object.fromEntries(new FormData(form));
  for (const [id, applies] of [["pot", script !== ""], ["payee", fees === "other"]]) {
    const part = document.getElementById(id);
    part.hidden = !applies;
    for (const input of part.querySelectorAll("input")) input.disabled = !applies;
  }
}

form.addEventListener("change", showWhatApplies);
addEventListener("pageshow", showWhatApplies);
onSession(listUnfinished);

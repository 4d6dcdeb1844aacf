// The dev's controls on the agent wallet's panel.

import { onSubmit, post, scaled, toBase64 } from "./api.js";
import { redraw } from "./live.js";
import { signedIn, signTransaction } from "./wallets.js";

const coin = `/tokens/${document.body.dataset.mint}`;
const form = document.querySelector("#wallet-form");
// A withdrawal keeps its key until it is answered, so pressing again after a lost reply pays once.
const unanswered = new Map();

function lamports(text) {
  const amount = scaled(text, 9, "the amount");
  if (!amount) throw new Error("type an amount first");
  return amount;
}

async function deposit(amount, say) {
  if (amount < 1e6) throw new Error("a deposit is at least 0.001 SOL");
  const { transaction } = await post(`${coin}/deposit`, { lamports: amount });
  say("Sign the transfer in your wallet…");
  const signed = await signTransaction(transaction);
  say("Waiting for the chain…");
  await post(`${coin}/deposit/send`, { transaction: signed });
  return "Deposited.";
}

async function withdraw(request) {
  const name = JSON.stringify(request);
  const fresh = toBase64(crypto.getRandomValues(new Uint8Array(18))).replace(/\W/g, "_");
  unanswered.set(name, unanswered.get(name) ?? fresh);
  await post(`${coin}/withdraw`, { ...request, key: unanswered.get(name) });
  unanswered.delete(name);
  return "Sent to your wallet. The ledger shows when it lands.";
}

const actions = {
  deposit: ({ amount }, say) => deposit(lamports(amount), say),
  withdraw: ({ amount }) => withdraw({ amount: lamports(amount) }),
  all: () => withdraw({}),
  token: (_, __, button) => withdraw({ mint: button.dataset.mint }),
  live: () => post(`${coin}/desk`, { mode: "live" }).then(() => "Armed."),
  calls: () => post(`${coin}/desk`, { mode: "calls" }).then(() => "Disarmed. Open positions keep their exits."),
};

onSubmit(form, async (fields, say, button) => {
  await signedIn();
  const done = await actions[button.value](fields, say, button);
  form.reset();
  await redraw();
  say(done);
});

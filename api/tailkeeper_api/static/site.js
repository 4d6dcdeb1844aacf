// What every page does.

import { demoWallet } from "./demo-wallet.js";
import "./live.js";
import { offerWallets, onSession, register, session, signOut } from "./wallets.js";

const { demoWallet: demoAddress, dev } = document.body.dataset;
if (demoAddress) register(demoWallet(demoAddress));

const account = document.querySelector("#account");
const yours = document.querySelector("#yours");
account.addEventListener("click", () => (session.wallet ? signOut() : offerWallets()));
onSession((wallet) => {
  account.textContent = wallet ? `Sign out ${wallet.slice(0, 4)}…` : "Sign in";
  document.documentElement.classList.toggle("is-dev", wallet === dev);
  if (yours) Object.assign(yours, { hidden: !wallet, href: `/coins?find=${wallet}` });
});

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  await navigator.clipboard.writeText(button.dataset.copy);
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1200);
});

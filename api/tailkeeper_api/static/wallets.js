// The wallets in this browser, found through the Wallet Standard, and signing in with one.

import { fromBase64, get, post, sentence, toBase64 } from "./api.js";

const CHOSEN = "tailkeeper-wallet";
const dialog = document.querySelector("#wallets");
const wallets = new Map();

export const session = { wallet: null, changes: new EventTarget() };

function setSession({ wallet }) {
  if (wallet === session.wallet) return;
  session.wallet = wallet;
  session.changes.dispatchEvent(new Event("change"));
}

// Calls `listener` once it is known who is signed in, and whenever that changes.
export function onSession(listener) {
  known.then(() => {
    listener(session.wallet);
    session.changes.addEventListener("change", () => listener(session.wallet));
  });
}

const known = get("/auth/session").then(setSession, () => {});

export function register(...found) {
  for (const wallet of found) {
    const { features } = wallet;
    const signs = features["solana:signTransaction"] && (features["solana:signIn"] || features["solana:signMessage"]);
    if (!signs || wallets.has(wallet.name)) continue;
    wallets.set(wallet.name, wallet);
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: wallet.name });
    button.addEventListener("click", () => signInWith(wallet));
    dialog.querySelector("#wallet-list").append(button);
    dialog.querySelector("#no-wallet").hidden = true;
  }
  return () => {};
}

async function signChallenge({ features }, challenge) {
  if (features["solana:signIn"]) return (await features["solana:signIn"].signIn(challenge))[0];
  // For a wallet that cannot write the message itself.
  const [account] = (await features["standard:connect"].connect()).accounts;
  const { domain, statement, uri, version, nonce, issuedAt, expirationTime } = challenge;
  const message = new TextEncoder().encode(
    `${domain} wants you to sign in with your Solana account:\n${account.address}\n\n${statement}\n\nURI: ${uri}\n` +
      `Version: ${version}\nNonce: ${nonce}\nIssued At: ${issuedAt}\nExpiration Time: ${expirationTime}`,
  );
  const [{ signature }] = await features["solana:signMessage"].signMessage({ account, message });
  return { account, signature };
}

async function signInWith(wallet) {
  try {
    const challenge = await post("/auth/challenge");
    const { account, signature } = await signChallenge(wallet, challenge);
    const proof = { nonce: challenge.nonce, address: account.address, signature: toBase64(signature) };
    setSession(await post("/auth/sign-in", proof));
    localStorage.setItem(CHOSEN, wallet.name);
    dialog.close();
  } catch (error) {
    dialog.querySelector("#wallet-error").textContent = sentence(error);
  }
}

export function offerWallets() {
  dialog.querySelector("#wallet-error").textContent = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

export async function signOut() {
  setSession(await post("/auth/sign-out"));
}

// The signed-in wallet's address. It asks the visitor to sign in if need be.
export async function signedIn() {
  setSession(await get("/auth/session"));
  if (!session.wallet || !wallets.has(localStorage.getItem(CHOSEN))) await offerWallets();
  if (!session.wallet || !wallets.has(localStorage.getItem(CHOSEN))) throw new Error("sign in to go on");
  return session.wallet;
}

// Both in base64.
export async function signTransaction(transaction, chain) {
  const wallet = wallets.get(localStorage.getItem(CHOSEN));
  const own = (accounts) => accounts.find(({ address }) => address === session.wallet);
  const account = own(wallet.accounts) ?? own((await wallet.features["standard:connect"].connect()).accounts);
  if (!account) throw new Error(`switch ${wallet.name} to ${session.wallet}, or sign in again`);
  const input = { account, transaction: fromBase64(transaction), ...(wallet.chains.includes(chain) && { chain }) };
  const [{ signedTransaction }] = await wallet.features["solana:signTransaction"].signTransaction(input);
  return toBase64(signedTransaction);
}

// A wallet may load before this page or after it, so both sides announce themselves.
addEventListener("wallet-standard:register-wallet", ({ detail }) => detail({ register }));
dispatchEvent(new CustomEvent("wallet-standard:app-ready", { detail: { register } }));

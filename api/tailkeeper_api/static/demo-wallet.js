// The demo's funded wallet, in the Wallet Standard's shape, so that it takes the same path as any other.

import { fromBase64, post, toBase64 } from "./api.js";

const SIGNATURE_BYTES = 64;

const sign = async (message) => fromBase64((await post("/demo/sign", { message: toBase64(message) })).signature);

export function demoWallet(address) {
  const account = { address };

  async function signIn({ domain, statement, uri, version, nonce, issuedAt, expirationTime }) {
    const text =
      `${domain} wants you to sign in with your Solana account:\n${address}\n\n${statement}\n\nURI: ${uri}\n` +
      `Version: ${version}\nNonce: ${nonce}\nIssued At: ${issuedAt}\nExpiration Time: ${expirationTime}`;
    return [{ account, signature: await sign(new TextEncoder().encode(text)) }];
  }

  // A transaction is a count, that many signatures with the fee payer's first, and the message.
  async function signTransaction({ transaction }) {
    transaction.set(await sign(transaction.subarray(1 + transaction[0] * SIGNATURE_BYTES)), 1);
    return [{ signedTransaction: transaction }];
  }

  return {
    name: "Demo wallet",
    accounts: [account],
    chains: ["solana:localnet"],
    features: { "solana:signIn": { signIn }, "solana:signTransaction": { signTransaction } },
  };
}

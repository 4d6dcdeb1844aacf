// The demo's funded wallet, in the Wallet Standard's shape, so that it takes the same path as any other.

import { fromBase64, post, toBase64 } from "./api.js";

const SIGNATURE_BYTES = 64;

const sign = async (message) => fromBase64((await post("/demo/sign", { message: toBase64(message) })).signature);

// A transaction is a count, that many signatures with the fee payer's first, and the message.
async function signTransaction({ transaction }) {
  transaction.set(await sign(transaction.subarray(1 + transaction[0] * SIGNATURE_BYTES)), 1);
  return [{ signedTransaction: transaction }];
}

export function demoWallet(address) {
  const accounts = [{ address }];
  return {
    name: "Demo wallet",
    accounts,
    chains: ["solana:localnet"],
    features: {
      "standard:connect": { connect: async () => ({ accounts }) },
      "solana:signMessage": { signMessage: async ({ message }) => [{ signature: await sign(message) }] },
      "solana:signTransaction": { signTransaction },
    },
  };
}

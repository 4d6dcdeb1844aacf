// A wallet extension as the Wallet Standard describes one. The test holds its key, behind `signBytes`.
(address) => {
  const account = { address, chains: ["solana:mainnet"] };
  const sign = async (bytes) => Uint8Array.from(await window.signBytes([...bytes]));
  const labels = {
    uri: "URI",
    version: "Version",
    chainId: "Chain ID",
    nonce: "Nonce",
    issuedAt: "Issued At",
    expirationTime: "Expiration Time",
  };
  const wallet = {
    name: "Test wallet",
    chains: account.chains,
    accounts: [], // until it is connected, as after every page load
    features: {
      "standard:connect": { connect: async () => ({ accounts: (wallet.accounts = [account]) }) },
      "solana:signIn": {
        async signIn(input) {
          const fields = Object.keys(labels).filter((key) => input[key]).map((key) => `${labels[key]}: ${input[key]}`);
          const head = `${input.domain} wants you to sign in with your Solana account:\n${address}`;
          const signedMessage = new TextEncoder().encode([head, input.statement, fields.join("\n")].join("\n\n"));
          return [{ account, signedMessage, signature: await sign(signedMessage) }];
        },
      },
      "solana:signTransaction": {
        async signTransaction({ transaction }) {
          const signedTransaction = transaction.slice();
          signedTransaction.set(await sign(transaction.slice(1 + 64 * transaction[0])), 1);
          return [{ signedTransaction }];
        },
      },
    },
  };
  addEventListener("wallet-standard:app-ready", ({ detail }) => detail.register(wallet));
}

// Connects with tokens from an identity provider, by the client credentials grant.

import { connect, type State, Unauthenticated } from "statelayer";

export function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`Set the variable ${name}.`);
  return value;
}

export function connectAsClient(): State {
  const [tokenUrl, login] = [setting("TOKEN_URL"), ["CLIENT_ID", "CLIENT_SECRET"].map(setting)];
  const headers = { authorization: `Basic ${btoa(login.map(encodeURIComponent).join(":"))}` };
  let token: string | undefined;

  async function newToken(): Promise<string> {
    const body = new URLSearchParams({ grant_type: "client_credentials" });
    const reply = await fetch(tokenUrl, { method: "POST", headers, body });
    // The client tries again after an ordinary error, and gives up after one of statelayer's own.
    if (reply.status >= 500 || reply.status === 429) throw new Error(`The provider replied ${reply.status}.`);
    if (!reply.ok) throw new Unauthenticated(`The provider refused: ${await reply.text()}`);
    return ((await reply.json()) as { access_token: string }).access_token;
  }

  return connect(setting("STATELAYER_URL"), {
    async apiKey({ renew }) {
      if (renew || !token) token = await newToken();
      return token;
    },
  });
}

// A real OpenID provider on loopback. `node provider.mjs '{"port": 0}'` prints its issuer as one line when it is ready.
//
// The argument is JSON, and DEFAULTS below lists its fields. Beside the standard routes:
//
//   POST /token      With grant_type=client_credentials, client_id and client_secret=secret, it also takes the fields
//                    `claims` (JSON), `audience` and `lifetime` (seconds), which apply to that one token.
//   GET /requests    Lists the paths that were asked for so far.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const DEFAULTS = {
  port: 0,
  audience: "statelayer",
  lifetime: 600,
  keys: null, // Private RSA keys as JWKs. All are published, and the first signs. By default one is made.
  clients: { service: {} }, // The claims of each service, by its client id, which is also its default `sub`.
  users: {}, // The claims of each person, by the name to type on the login page.
  redirectUris: [], // With any, the client `console` may use the authorization code flow.
  consoleSecret: null, // Without one, `console` is a public client.
  authMethods: ["client_secret_basic", "client_secret_post"], // How a client may send its secret.
  // How a person's client must ask for a JWT: by "resource", "audience" or the "scope" api, or "never". If it does not,
  // its access token is opaque. By default it need not ask.
  askBy: null,
};
const config = { ...DEFAULTS, ...JSON.parse(process.argv[2] ?? "{}") };
const RESOURCE = "urn:statelayer:test";

// The stock pages fetch a web font, so each of them is replaced or turned off.
const LOGIN_PAGE = `<!doctype html><title>Test provider</title><link rel="icon" href="data:,">
<form method="post"><label>Name <input name="name" autofocus></label>
<button>Continue</button> <button name="refuse" value="yes">Refuse</button></form>`;

function newKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID() };
}

function clients() {
  const services = Object.keys(config.clients).map((id) => ({
    client_id: id,
    client_secret: "secret",
    grant_types: ["client_credentials"],
    response_types: [],
  }));
  const secret = config.consoleSecret ? { client_secret: config.consoleSecret } : { token_endpoint_auth_method: "none" };
  const browser = { client_id: "console", redirect_uris: config.redirectUris, ...secret };
  return config.redirectUris.length ? [...services, browser] : services;
}

function addClaims(ctx, token, jwt) {
  const configured = token.accountId ? config.users[token.accountId] : config.clients[token.clientId];
  Object.assign(jwt.payload, configured, JSON.parse(ctx.oidc.body.claims ?? "{}"));
}

function defaultResource({ query }) {
  const asked = { audience: query.audience === config.audience, scope: query.scope?.split(" ").includes("api") };
  return !config.askBy || asked[config.askBy] ? RESOURCE : undefined;
}

function createProvider(issuer) {
  const keys = config.keys ?? [newKey()];
  const lifetime = (ctx) => Number(ctx.oidc.body.lifetime ?? config.lifetime);
  return new Provider(issuer, {
    clients: clients(),
    jwks: { keys },
    cookies: { keys: [randomUUID()] },
    pkce: { required: () => true },
    clientAuthMethods: [...config.authMethods, "none"],
    clientDefaults: { token_endpoint_auth_method: config.authMethods[0] },
    claims: { openid: ["sub"], profile: ["name", "groups"], email: ["email"] },
    conformIdTokenClaims: false,
    findAccount: (ctx, accountId) => ({ accountId, claims: () => ({ sub: accountId, ...config.users[accountId] }) }),
    formats: { customizers: { jwt: addClaims } },
    ttl: { AccessToken: lifetime, ClientCredentials: lifetime, IdToken: 600, Interaction: 600, Session: 600, Grant: 600 },
    renderError: (ctx, problem) => Object.assign(ctx, { type: "json", body: problem }),
    features: {
      clientCredentials: { enabled: true },
      devInteractions: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      resourceIndicators: {
        defaultResource,
        useGrantedResource: () => config.askBy !== "resource",
        getResourceServerInfo: (ctx) => ({
          scope: "",
          audience: ctx.oidc.body?.audience ?? config.audience,
          accessTokenFormat: "jwt",
          jwt: { sign: { alg: "RS256", kid: keys[0].kid } },
        }),
      },
    },
  });
}

/** Shows the login page, and takes its answer. Whoever logs in also consents. */
async function logIn(provider, request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === "GET") return response.setHeader("content-type", "text/html").end(LOGIN_PAGE);
  const form = new URLSearchParams(await text(request));
  const accountId = form.get("name");
  if (form.has("refuse") || !Object.hasOwn(config.users, accountId)) {
    const refusal = { error: "access_denied", error_description: `${accountId} may not use this application` };
    return provider.interactionFinished(request, response, refusal);
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const server = createServer().listen(config.port, "127.0.0.1");
await once(server, "listening");
const provider = createProvider(`http://127.0.0.1:${server.address().port}`);
provider.on("server_error", (ctx, error) => console.error(error));
const answer = provider.callback();
const requests = [];

server.on("request", (request, response) => {
  if (request.url === "/requests") return response.end(JSON.stringify(requests));
  requests.push(request.url);
  if (!request.url.startsWith("/interaction/")) return answer(request, response);
  return logIn(provider, request, response).catch((error) => response.writeHead(400).end(String(error)));
});
console.log(provider.issuer);

// Verifying a namespace, and taking its evidence away.

import { get, request, viewer } from "./api.js";
import { h } from "./dom.js";
import { action, counted, notice } from "./parts.js";

export const proofActions = (namespace, outlet) => [
  action("Verify", outlet, () => verify(namespace)),
  viewer.isAdmin && action("Export evidence", outlet, () => download(namespace)),
];

async function verify(namespace) {
  const { ok, seq, hash, mismatches } = await get("verify", { namespace });
  if (!ok) {
    const lines = mismatches.map((it) => h("li", [it.kind, it.seq && `at seq ${it.seq}`, it.path].filter(Boolean).join(" "), `: ${it.message}`));
    return notice("bad", h("strong", "This namespace does not verify"), h("ul", lines));
  }
  if (seq === 0) return notice("warn", h("strong", "There are no events, so nothing was checked"));
  return notice("good", h("strong", `Verified: the hash chain and the current facts agree with all ${counted(seq, "event")}`),
    h("p", "Note this anchor elsewhere, to prove later that nothing was rewritten: ", h("code", `--seq ${seq} --hash ${hash}`)));
}

async function download(namespace) {
  const file = URL.createObjectURL(await (await request("export", { query: { namespace } })).blob());
  const name = `evidence${namespace.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 100)}.jsonl`;
  h("a", { href: file, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(file), 60_000);
  return notice("good", h("strong", "Exported"), h("p", "Anyone can check it with no database: ", h("code", `statelayer verify --file ${name}`)));
}

// A seller's service. It delivers files and prints the verdict: node build/service.js D1 report.pdf

import { connectAsClient, setting } from "./connection.js";

const [id, ...files] = process.argv.slice(2);
if (!id) throw new Error("Give the delivery's id, and then the names of its files.");

const state = connectAsClient();
const path = `/sellers/${setting("CLIENT_ID")}/deliveries/${id}`;

// With `ifAbsent`, running this again delivers nothing twice.
await state.write(path, { files }, { ifAbsent: true });
const verdict = await state.waitFor<{ accepted: boolean }>(`${path}/verdict`);
console.log(`${id} was ${verdict?.value.accepted ? "accepted" : "refused"} by ${verdict?.actor}.`);
await state.close();

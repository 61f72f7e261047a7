// An agent that accepts a delivery if it has a PDF. It finishes the runs in hand before it exits.

import { BusinessError } from "statelayer";
import { connectAsClient } from "./connection.js";

const worker = connectAsClient().work<{ files?: unknown } | null>("inspector", ({ event, write }) => {
  const files = event.value?.files;
  if (!Array.isArray(files)) throw new BusinessError("no_files", "The delivery has no list of files.");
  write(`${event.path}/verdict`, { accepted: files.some((name) => String(name).endsWith(".pdf")) });
  return { inspected: files.length };
});

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, worker.stop);
await worker;

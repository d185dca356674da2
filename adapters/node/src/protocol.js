// The conversation with `traipse run`: one JSON object a line, on standard input and output.

import process from "node:process";
import { createInterface } from "node:readline";

import { take } from "./adapter.js";

/**
 * Answers `traipse run` until it is done, and then ends the process. Whatever the system prints from now on goes to
 * standard error.
 * @param {import("./adapter.js").Adapter} adapter
 * @returns {Promise<void>}
 */
export async function serve(adapter) {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  for await (const line of createInterface({ input: process.stdin })) {
    let reply;
    try {
      reply = JSON.stringify(await answer(adapter, JSON.parse(line)));
    } catch (error) {
      reply = JSON.stringify(describe(error));
    }
    write(`${reply}\n`);
  }
  await adapter.close();
  process.exit();
}

/**
 * @param {import("./adapter.js").Adapter} adapter
 * @param {import("./adapter.js").Request | {reset: true}} message
 */
async function answer(adapter, message) {
  if (!("reset" in message)) return take(adapter, message);
  const reply = await adapter.reset();
  return { clock: adapter.clock.kind, set: typeof reply === "object" ? reply?.set : undefined };
}

/**
 * An exception as a reply, with the part of its stack that is the user's.
 * @param {unknown} error
 */
function describe(error) {
  const folder = import.meta.url.replace(/[^/]*$/, "");
  const lines = error instanceof Error ? (error.stack ?? "").split("\n") : [];
  const frames = lines.filter((line) => /^\s+at /.test(line) && !line.includes(folder) && !line.includes("node:"));
  return { error: String(error), note: frames.map((frame) => frame.trim()).join("\n") || undefined };
}

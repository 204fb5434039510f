// A link has the files in its fragment, which a browser sends to no server: JSON, in gzip, in base64url.
// The checksum of gzip shows a link that was cut off or changed.

import { filesOf } from "./files.js";

const prefix = "#files=";
const mostCharacters = 100_000;
const mostBytes = 1_000_000;
const limits = "A link holds at most 1 MB of files, in at most 100,000 characters.";
const damaged = "It is cut off or damaged. Ask for it again, and copy all of it.";

/** @param {import("./files.js").File[]} files */
export async function linkTo(files) {
  const json = new Blob([JSON.stringify(files)]);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  const code = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  if (json.size > mostBytes || code.length > mostCharacters) throw new Error(`These files are too large. ${limits}`);
  return location.origin + location.pathname + prefix + code;
}

/** @param {string} fragment with its # */
export async function filesInLink(fragment) {
  if (!fragment.startsWith(prefix)) throw new Error(damaged);
  if (fragment.length > prefix.length + mostCharacters) throw new Error(`It is too large. ${limits}`);
  const json = await unpack(fragment.slice(prefix.length)).catch(() => {
    throw new Error(damaged);
  });
  if (!json) throw new Error(`It is too large. ${limits}`);
  const files = filesOf(await new Response(json).json().catch(() => null));
  if (!files) throw new Error("It holds no files that the playground can open.");
  return files;
}

/**
 * Gives null as soon as the limit is passed.
 * @param {string} code
 */
async function unpack(code) {
  // A mail may wrap a link, and a sentence may end right after it.
  const clean = decodeURIComponent(code).replace(/\s/g, "").replace(/[.,;:!?)\]>"']{1,3}$/, "");
  const packed = Uint8Array.from(atob(clean.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));
  const reader = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const chunks = [];
  let size = 0;
  for (;;) {
    const { done, value } = await reader.read();
    if (done) return new Blob(chunks);
    size += value.length;
    if (size > mostBytes) return null;
    chunks.push(value);
  }
}

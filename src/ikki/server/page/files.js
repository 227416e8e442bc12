// Translating files, each in a row of its own.

import { $, ask, counted, element, fields, note, settings } from "./common.js";

// Few at a time: a browser opens six connections to a host, and typing needs one.
let free = 3;
const waiting = [];
async function inTurn(work) {
  if (--free < 0) await new Promise((resolve) => waiting.push(resolve));
  try {
    return await work();
  } finally {
    free++;
    waiting.shift()?.();
  }
}

function add(file) {
  const row = $("row").content.firstElementChild.cloneNode(true);
  const [name, state, bar, done, encoding, link, again, remove, review] = row.children;
  const removal = new AbortController(), { signal } = removal;

  function report(text, error) {
    state.textContent = text;
    row.classList.toggle("failed", Boolean(error));
    if (error?.field === "encoding") encoding.hidden = false;
    if (error) again.hidden = error.field === "file";
  }

  async function upload(asked) {
    const ticket = crypto.getRandomValues(new BigUint64Array(2)).join("-"), body = new FormData();
    for (const entry of Object.entries({ ...asked, encoding: encoding.value, ticket, details: true, file })) {
      body.append(...entry);
    }
    const poll = setInterval(async () => {
      const { sentences } = await ask(`progress/${ticket}`).catch(() => ({}));
      if (sentences && !bar.hidden) done.textContent = `${counted(sentences, "sentence")} so far`;
    }, 1000);
    function onSent(share) {
      if (share < 1) return bar.value = share;
      bar.removeAttribute("value"); // how many sentences it holds is not known until its end
      report("Translating…");
    }
    report("Sending…");
    return ask("translate_file", { body, signal, onSent }).finally(() => clearInterval(poll));
  }

  async function translate() {
    const { byteLimit } = await settings(), asked = fields();
    if (file.size > byteLimit) {
      throw Object.assign(new Error(`It is over the limit of ${byteLimit / 1e6} MB.`), { field: "file" });
    }
    const { translatedFileUrl, details } = await inTurn(() => upload(asked));
    const kept = translatedFileUrl.split("/").pop(), saved = decodeURIComponent(kept).replace(/^\w+\./, "");
    Object.assign(link, { href: `download_file/${kept}`, download: saved, textContent: `Download ${saved}` });
    review.firstChild.textContent = `${details.marked.toLocaleString("en")} marked for review`;
    review.lastChild.replaceChildren(...details.review.map((segment) => note(segment, asked)));
    [link.hidden, review.hidden] = [false, !details.marked];
    const recalled = details.fromMemory ? `, ${details.fromMemory.toLocaleString("en")} from the memory` : "";
    report(details.segments ? `${counted(details.segments, "segment")} translated${recalled}.` : "It has nothing to translate.");
  }

  async function start() {
    if (document.activeElement === again) remove.focus();
    link.hidden = again.hidden = review.hidden = encoding.disabled = true;
    bar.hidden = false;
    bar.value = 0;
    report("Waiting…");
    await translate().catch((error) => report(error.message, error));
    bar.hidden = true;
    encoding.disabled = false;
    again.hidden &&= encoding.hidden; // a wrong encoding may fail in no other way than by its result
    done.textContent = "";
  }

  // Fetched first, so that an expired link gives a message in its row.
  async function download(event) {
    event.preventDefault();
    try {
      const href = URL.createObjectURL(await ask(link.href, { type: "blob" }));
      element("a", "", { href, download: link.download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      report(error.message, error);
    }
  }

  name.textContent = file.name;
  remove.ariaLabel = `Remove ${file.name}`;
  link.addEventListener("click", download);
  again.addEventListener("click", start);
  remove.addEventListener("click", () => {
    removal.abort();
    row.remove();
    $("file").focus();
  });
  $("files").append(row);
  row.scrollIntoView({ block: "nearest" });
  start();
}

$("file").addEventListener("change", ({ target }) => {
  [...target.files].forEach(add);
  target.value = ""; // so that the same file can be chosen again
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") [...event.dataTransfer.files].forEach(add);
  });
}

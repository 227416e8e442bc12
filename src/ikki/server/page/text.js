// Translating as one types.

import { $, ask, counted, element, fields, forgetSettings, isMarked, note, remarks, settings } from "./common.js";

const [source, translation] = [$("source"), $("translation")];
let shown = []; // each sentence's element, and its place in the source
let latest; // the controller of the request under way
let charLimit;

function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text; // or a screen reader would say it again
}

function show(sentences, languages) {
  const [parts, notes] = [new DocumentFragment(), new DocumentFragment()];
  let end = 0;
  shown = sentences.map((sentence) => {
    const [text, said] = [sentence.text.trim(), remarks(sentence)];
    const title = [sentence.source.trim(), ...said].join("\n");
    const own = element(isMarked(sentence) ? "mark" : "span", text, { title, className: sentence.origin });
    const at = sentence.text.indexOf(text), start = end;
    parts.append(sentence.text.slice(0, at), own, sentence.text.slice(at + text.length));
    if (said.length) notes.append(note(sentence, languages));
    end += sentence.source.length;
    return { own, start, stop: start + sentence.source.trimEnd().length, end };
  });
  translation.replaceChildren(parts);
  $("notes").replaceChildren(notes);
  const marked = sentences.filter(isMarked).length;
  say("status", shown.length ? `${counted(shown.length, "sentence")} translated${marked ? `, ${marked} marked` : ""}.` : "");
  followCaret();
}

// The sentence at the caret is lit in the translation, and a click on a translation selects its source.
function followCaret() {
  const own = (shown.find(({ end }) => source.selectionStart < end) ?? shown.at(-1))?.own;
  translation.querySelector(".current")?.classList.remove("current");
  if (shown.length < 2) return;
  own.classList.add("current");
  const top = own.offsetTop - translation.scrollTop;
  if (top < 0 || top + own.offsetHeight > translation.clientHeight) {
    translation.scrollTop = own.offsetTop - translation.clientHeight / 3;
  }
}

function selectSource({ target }) {
  const found = shown.find(({ own }) => own === target);
  if (!found || shown.length < 2 || !getSelection().isCollapsed) return;
  source.setSelectionRange(found.start, found.start); // taking the focus scrolls to a caret, not to a selection
  source.focus();
  source.setSelectionRange(found.start, found.stop);
}

function count(length) {
  if (charLimit) say("count", `${length.toLocaleString("en")} / ${charLimit.toLocaleString("en")}`);
  source.ariaInvalid = length > charLimit;
}

async function translate(text, signal) {
  const length = [...text].length; // as the server counts
  count(length);
  ({ charLimit } = await settings());
  signal.throwIfAborted();
  count(length);
  if (length > charLimit) {
    const over = `${counted(length - charLimit, "character")} over the limit of ${charLimit.toLocaleString("en")}`;
    throw Object.assign(new Error(`The text is ${over}. Shorten it, or translate it as a file.`), { field: "q" });
  }
  await new Promise((resolve) => setTimeout(resolve, Math.min(length / 20, 300))); // a long text waits for a pause
  const started = performance.now(), asked = { q: text, unwrap: $("unwrap").checked, ...fields() };
  const sentences = text.trim() ? await ask("page/sentences", { body: JSON.stringify(asked), signal }) : [];
  signal.throwIfAborted();
  [source.lang, translation.lang] = [asked.source, asked.target];
  say("latency", sentences.length ? `${(performance.now() - started).toFixed(0)} ms` : "");
  show(sentences, asked);
}

// Each request ends the one before it, so that answers cannot cross.
async function refresh() {
  latest?.abort();
  const { signal } = latest = new AbortController();
  translation.ariaBusy = true;
  const error = await translate(source.value, signal).catch((caught) => caught);
  if (signal.aborted) return;
  translation.ariaBusy = false;
  say("error", error?.message ?? "");
  if (!error && document.activeElement === $("retry")) source.focus();
  $("retry").hidden = !error || error.field === "q";
  if (!error) return;
  if (error.field !== "q") forgetSettings();
  say("latency", "");
  show([]);
}

async function copy() {
  if (!translation.textContent) return say("status", "There is nothing to copy.");
  try {
    await navigator.clipboard.writeText(translation.textContent);
    say("status", "Copied.");
  } catch { // over plain HTTP, only a page on loopback has the clipboard
    getSelection().selectAllChildren(translation);
    say("status", document.execCommand("copy") ? "Copied." : "Selected: copy it with the keyboard.");
  }
}

source.addEventListener("input", (event) => event.isComposing || refresh());
source.addEventListener("compositionend", refresh);
source.addEventListener("selectionchange", followCaret);
for (const id of ["direction", "key", "unwrap"]) $(id).addEventListener("input", refresh);
$("retry").addEventListener("click", refresh);
$("copy").addEventListener("click", copy);
translation.addEventListener("click", selectSource);
refresh();

const [direction, key, source, translation, file, download, legend, latency, error] = [
  "direction", "key", "source", "translation", "file", "download", "legend", "latency", "error",
].map((id) => document.getElementById(id));

async function ask(route, options) {
  const response = await fetch(route, options);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function fields() {
  const [from, to] = direction.value.split(" ");
  return { source: from, target: to, api_key: key.value };
}

function showing(work) {
  error.textContent = "";
  return work.catch((fault) => { error.textContent = fault.message; });
}

function show({ lines }) {
  const shown = document.createDocumentFragment();
  lines.forEach((sentences, row) => {
    if (row) shown.append("\n");
    sentences.forEach(({ text, unsure }) => {
      const element = document.createElement(unsure ? "mark" : "span");
      element.textContent = text;
      shown.append(element);
    });
  });
  translation.replaceChildren(shown);
  legend.hidden = !translation.querySelector("mark");
}

async function translate() {
  const started = performance.now(), asked = { q: source.value, ...fields() };
  const headers = { "Content-Type": "application/json" };
  show(await ask("page/sentences", { method: "POST", headers, body: JSON.stringify(asked) }));
  [source.lang, translation.lang] = [asked.source, asked.target];
  latency.textContent = asked.q ? `${(performance.now() - started).toFixed(0)} ms` : "";
}

// One request at a time, so that answers cannot arrive out of order.
let working = false, stale = false;
async function refresh() {
  stale = true;
  if (working) return;
  working = true;
  while (stale) {
    stale = false;
    await showing(translate());
  }
  working = false;
}

async function upload(chosen) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ file: chosen, ...fields() })) body.append(name, value);
  download.hidden = true;
  latency.textContent = `Translating ${chosen.name}…`;
  const answer = await ask("translate_file", { method: "POST", body }).finally(() => { latency.textContent = ""; });
  download.href = `download_file/${answer.translatedFileUrl.split("/").pop()}`;
  download.textContent = `Download the translation of ${chosen.name}`;
  download.hidden = false;
  download.focus();
}

async function start() {
  const [settings, languages] = await Promise.all([ask("frontend/settings"), ask("languages")]);
  const names = Object.fromEntries(languages.map(({ code, name }) => [code, name]));
  for (const { code, targets } of languages) {
    for (const target of targets) direction.add(new Option(`${names[code]} → ${names[target]}`, `${code} ${target}`));
  }
  key.hidden = !settings.keyRequired;
  file.accept = settings.supportedFilesFormat.join(",");
  for (const control of [source, direction, key]) control.addEventListener("input", refresh);
  if (source.value) refresh();
}

file.addEventListener("change", () => file.files[0] && showing(upload(file.files[0])));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") showing(upload(event.dataTransfer.files[0]));
  });
}
showing(start());

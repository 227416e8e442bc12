// What the text and the files share. Users' text is only ever set as text, never as markup.

export const $ = (id) => document.getElementById(id);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function element(tag, text, properties) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

// An error fit to show. `field` names what the user can change to mend it.
export function refusal(status, answer, field) {
  if (field === "api_key") $("keyed").hidden = false;
  const message =
    field === "api_key" ? ($("key").value ? "The API key is wrong." : "This server needs its API key.")
    : !status ? "The server cannot be reached. It may have stopped."
    : answer?.error ? `${answer.error.replace(/^(the|this|too) /, (word) => `T${word.slice(1)}`)}.`
    : `The server failed, with status ${status}.`;
  return Object.assign(new Error(message), { field });
}

// XMLHttpRequest, since `fetch` cannot tell how much it has sent.
export function ask(route, { body, signal, onSent, type = "json" } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = Object.assign(new XMLHttpRequest(), { responseType: type });
    request.open(body ? "POST" : "GET", route);
    if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
    if (onSent) request.upload.onprogress = ({ loaded, total }) => onSent(loaded / total);
    request.onloadend = async () => {
      const { status, response } = request;
      if (status === 200) return resolve(response);
      const answer = response instanceof Blob ? await new Response(response).json().catch(() => null) : response;
      reject(refusal(status, answer, request.getResponseHeader("Ikki-Field")));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

// The server's settings. They are asked for again after a failure, since it may have been started afresh.
let known;
export const forgetSettings = () => { known = undefined; };
export const settings = () => known ??= learn().catch((error) => { forgetSettings(); throw error; });

async function learn() {
  const [found, languages] = await Promise.all([ask("frontend/settings"), ask("languages")]);
  const names = Object.fromEntries(languages.map(({ code, name }) => [code, name]));
  const options = languages.flatMap(({ code, targets }) => targets.map((target) => {
    const value = `${code} ${target}`;
    return new Option(`${names[code]} → ${names[target]}`, value, false, value === $("direction").value);
  }));
  $("direction").replaceChildren(...options);
  $("keyed").hidden = !found.keyRequired;
  $("file").accept = found.supportedFilesFormat.join(",");
  $("formats").textContent = `Up to ${found.byteLimit / 1e6} MB each: ${found.supportedFilesFormat.join(" ")}`;
  return found;
}

export function fields() {
  const [source, target] = $("direction").value.split(" ");
  return { source, target, api_key: $("key").value };
}

export const isMarked = ({ reasons, unsure }) => unsure || reasons.length > 0;

export function remarks({ reasons, unsure, origin, nearMatch: near }) {
  return [
    ...reasons.map((reason) => `Review it: ${reason}.`),
    unsure && "The model is less sure of it than of most sentences.",
    origin === "memory" && "From the memory.",
    near && `The memory has a ${near.score}% match: “${near.source}” → “${near.target}”`,
  ].filter(Boolean);
}

// A sentence beside its translation, under what there is to say of it.
export function note(sentence, { source, target }) {
  const item = document.createElement("li");
  item.append(
    element("small", remarks(sentence).join(" ")),
    element("span", sentence.source.trim(), { lang: source, dir: "auto" }),
    element("span", sentence.text.trim(), { lang: target, dir: "auto" }),
  );
  return item;
}

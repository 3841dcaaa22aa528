// Sends the draft to the server as it changes, and renders the responses.
import { loadFiles } from "./attachments.js";
import { $, createElement, downloadFile, showNotification } from "./dom.js";
import { hasUnsavedDrafts, saveTitle } from "./drafts.js";
import { renderEditor, replaceValue, selectRange } from "./editor.js";
import { openGallery } from "./gallery.js";
import { openFiles } from "./open-files.js";
import { postJob, requireSuccess } from "./requests.js";
import { formatSavedText } from "./saved-file.js";
import { createDraft, currentDraft, editField, resumeSession, watchSession } from "./session.js";
import { applySettings, getMessage, serverConfig, settings, watchSettings } from "./settings.js";
import { showSteps } from "./study.js";
import { FIELDS, TEXT_FIELDS } from "./versions.js";

const DEBOUNCE_DELAY_MS = 200;
const [PROBLEM_FILE, QUESTION_FILE] = ["<problem>", "<question>"]; // values of `error.place.file`

let solvedDraft; // the draft whose solution is displayed
let abortController = new AbortController();
let debounceTimer;

// ---- Server requests

/** Run `job` on `currentDraft` with `settings`. `options` adds or overrides request fields. */
async function runJob(job, options, signal) {
  const { mode, ...style } = settings;
  const { text, question, working, filesKey } = currentDraft;
  try {
    const files = await loadFiles(filesKey);
    return await postJob(job, { text, question, working, files, ...style, ...options }, signal);
  } catch (error) {
    return { errors: [{ message: error.message, hint: getMessage("files_unavailable") }] };
  }
}

function scheduleUpdate(delayMs = 0) {
  abortController.abort(); // so that a stale response cannot overwrite a newer one
  abortController = new AbortController();
  clearTimeout(debounceTimer);
  debounceTimer = setTimeout(updateOutput, delayMs, abortController.signal);
  $("output").ariaBusy = true;
}

async function updateOutput(signal) {
  const { mode } = settings;
  const response = await runJob(mode, {}, signal);
  if (signal.aborted) return;
  showErrors(response.errors ?? []);
  $("stale").hidden = !response.errors || !$(mode).hasChildNodes();
  renderEditor($("working"), response.marks);
  setExportsEnabled(response.questions > 0);
  if (!response.errors) renderResponse(mode, response);
  $("output").ariaBusy = false;
}

// ---- Response rendering

function renderResponse(mode, response) {
  $("title").textContent = response.title;
  $("problem").innerHTML = response.problem;
  $("suggestions").replaceChildren(...response.suggestions.map((text) => new Option(text)));
  $(mode).innerHTML = response.html;
  document.title = response.title ? `${response.title} · symprob` : "symprob";
  saveTitle(currentDraft, response.title);
  if (mode === "check") return;
  const inputFields = ["text", "question", "filesKey"];
  const isSameInput = inputFields.every((name) => currentDraft[name] === solvedDraft?.[name]);
  showSteps(isSameInput ? undefined : 0);
  solvedDraft = currentDraft;
}

function setExportsEnabled(isEnabled) {
  for (const button of [$("copy"), ...$("formats").children]) button.disabled = !isEnabled;
}

function showErrors(errors) {
  const questionErrors = errors.filter((error) => error.place?.file === QUESTION_FILE);
  const otherErrors = errors.filter((error) => !questionErrors.includes(error));
  const problemErrors = otherErrors.filter((error) => error.place?.file === PROBLEM_FILE);
  renderEditor($("text"), problemErrors.map((error) => error.place));
  $("errors").replaceChildren(...otherErrors.map(createErrorItem));
  $("question").ariaInvalid = questionErrors.length > 0;
  $("question-errors").replaceChildren(...questionErrors.map(createErrorItem));
}

function createErrorItem({ message, hint, place: sourceLocation }) {
  const hintElement = createElement("span", { className: "quiet" }, hint ?? "");
  const item = createElement("li", {}, message, hintElement);
  if (sourceLocation?.file === PROBLEM_FILE && sourceLocation.line) {
    const onclick = () => selectRange($("text"), sourceLocation);
    const label = `${getMessage("line")} ${sourceLocation.line}`;
    item.prepend(createElement("button", { onclick }, label));
  } else if (sourceLocation && ![PROBLEM_FILE, QUESTION_FILE].includes(sourceLocation.file)) {
    const label = [sourceLocation.file, sourceLocation.line].filter(Boolean).join(":");
    item.prepend(createElement("b", {}, label));
  }
  return item;
}

const notifyError = (error) => showNotification(error.message, 12);

// ---- Drafts

/** Render the fields of `currentDraft` that differ from `previousDraft`; all if the ids differ. */
function renderDraft(previousDraft) {
  $("unsaved").hidden = !hasUnsavedDrafts();
  const isOtherDraft = currentDraft.id !== previousDraft?.id;
  const changedFields = FIELDS.filter(
    (name) => isOtherDraft || currentDraft[name] !== previousDraft[name],
  );
  if (isOtherDraft) resetPage(previousDraft);
  for (const name of changedFields) {
    if (name === "filesKey") renderFileNames();
    else replaceValue($(name), currentDraft[name]);
    if (name === "text" || name === "working") renderEditor($(name));
  }
  if (changedFields.length) scheduleUpdate(isOtherDraft ? 0 : DEBOUNCE_DELAY_MS);
}

function resetPage(previousDraft) {
  if (previousDraft) {
    if (!previousDraft.isDisposable && !hasUnsavedDrafts()) showNotification(getMessage("kept"));
    settings.method = "auto"; // the previous method may not apply to the new problem
  }
  // Assigning `value` also clears the undo history, which belongs to the previous draft.
  for (const name of TEXT_FIELDS) $(name).value = currentDraft[name];
  for (const id of ["title", "problem", "suggestions", "solve", "check", "attached"]) {
    $(id).replaceChildren();
  }
  $("name").textContent = currentDraft.name;
  $("stale").hidden = true;
  solvedDraft = undefined;
  showErrors([]);
  setExportsEnabled(false);
  applySettings();
}

async function renderFileNames() {
  const { filesKey } = currentDraft;
  const files = await loadFiles(filesKey).catch(() => []); // `runJob` reports the failure
  if (filesKey !== currentDraft.filesKey) return;
  const names = files.map(([name]) => name).join(", ");
  $("attached").textContent = names && `${getMessage("attached")} ${names}`;
}

function openTemplate(source) {
  abortController.abort();
  $("output").ariaBusy = true;
  return createDraft({ ...source, isDisposable: true });
}

// ---- Export

const getFileStem = () => currentDraft.name.replace(/\.\w+$/, "");
const downloadDraft = () => downloadFile(`${getFileStem()}.prob`, formatSavedText(currentDraft));

// Safari requires `clipboard.write` during the click event, so `content` is passed as a promise.
function copyLatex() {
  const content = runJob("latex").then(
    (response) => new Blob([requireSuccess(response).content], { type: "text/plain" }),
  );
  const write = navigator.clipboard.write([new ClipboardItem({ "text/plain": content })]);
  Promise.all([content, write]).then(() => showNotification(getMessage("copied")), notifyError);
}

async function downloadDocument(format) {
  const name = `${getFileStem()}.${format}`;
  showNotification(getMessage("preparing"), 120);
  const { content } = requireSuccess(await runJob("document", { format }));
  showNotification("");
  downloadFile(name, Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0)));
}

// ---- Event handlers

for (const format of serverConfig.choices.format) {
  const onclick = () => downloadDocument(format).catch(notifyError);
  $("formats").append(createElement("button", { onclick }, getMessage(`format_${format}`)));
}
for (const name of TEXT_FIELDS) $(name).oninput = () => editField(name, $(name).value);
watchSettings(scheduleUpdate);
$("browse").onclick = () => openGallery(openTemplate);
$("new").onclick = () => openTemplate({}).then(() => $("text").focus());
$("open").onclick = () => $("files").click();
$("files").onchange = () => {
  openFiles([...$("files").files]).catch(notifyError);
  $("files").value = ""; // so that selecting the same file again fires `change`
};
$("save").onclick = downloadDraft;
$("copy").onclick = copyLatex;

document.onkeydown = (event) => {
  const action = { s: downloadDraft, o: $("open").onclick }[event.key];
  if (!action || !(event.ctrlKey || event.metaKey) || event.altKey) return;
  event.preventDefault();
  action();
};
document.ondragover = document.ondrop = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  if (event.type === "drop") openFiles([...event.dataTransfer.files]).catch(notifyError);
};
window.onbeforeunload = (event) => {
  if (hasUnsavedDrafts()) event.preventDefault();
};

watchSession({
  onChange: renderDraft,
  onConflict: () => showNotification(getMessage("conflict"), 12),
});
await resumeSession(serverConfig.file, serverConfig.examples[0]);
document.body.inert = false;

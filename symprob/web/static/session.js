// The draft that this tab has open, kept in sync with the storage.
import { saveFiles } from "./attachments.js";
import * as drafts from "./drafts.js";
import { acquireLock, getOtherTabsResources } from "./locks.js";
import { splitSavedText } from "./saved-file.js";
import { applyEdit, descendsFrom, mergeDrafts } from "./versions.js";

export let currentDraft;
let writerId; // new for each opening, because conflicting versions of a draft share its id
let draftLock;
let hasConflict = false;
let listeners;

/** Call `onChange(previousDraft)` after each sync, and `onConflict()` when a conflict appears. */
export function watchSession(sessionListeners) {
  listeners = sessionListeners;
  drafts.watchStorage(syncDraft);
}

/** Make `draft`, with the stored edits merged in, the current draft. */
function setCurrentDraft(draft) {
  const previousDraft = currentDraft;
  const result = drafts.mergeStoredEdits(draft);
  currentDraft = result.draft;
  const { id, versions } = currentDraft;
  drafts.trySetItem(sessionStorage, "draft", id);
  drafts.trySetItem(sessionStorage, "versions", JSON.stringify(versions));
  listeners.onChange(previousDraft);
  if (result.hasConflict && !hasConflict && id === previousDraft?.id) listeners.onConflict();
  hasConflict = result.hasConflict;
  return result;
}

function syncDraft() {
  if (!currentDraft || setCurrentDraft(currentDraft).isStored) return;
  // The draft was deleted while open, for example by clearing the site's data.
  saveFiles(currentDraft.filesKey);
  drafts.saveDraft(currentDraft);
}

export function editField(field, value) {
  setCurrentDraft(applyEdit(currentDraft, field, value, writerId));
  drafts.saveDraft(currentDraft);
}

export function openDraft(draft) {
  writerId = crypto.randomUUID();
  draftLock?.then((release) => release());
  draftLock = acquireLock(`draft:${draft.id}`);
  drafts.trySetItem(localStorage, "lastDraft", draft.id);
  setCurrentDraft(draft);
  if (!drafts.listDrafts(draft.id).some((stored) => descendsFrom(stored, currentDraft))) {
    drafts.saveDraft(currentDraft);
  }
  deleteDisposableDrafts();
}

/** Open a new draft. If `source.isDisposable`, it is deleted when it is left without an edit. */
export async function createDraft({ id = crypto.randomUUID(), text = "", files = [], ...source }) {
  const filesKey = files.length ? id : null;
  if (filesKey) await saveFiles(filesKey, files);
  const fields = { ...splitSavedText(text), filesKey };
  openDraft({ id, name: "problem.prob", ...source, ...fields, versions: {}, time: Date.now() });
}

/** Give `draft` these `files`, and open it. Edits made since `draft` was current are merged in. */
export async function replaceFiles(draft, files) {
  const filesKey = crypto.randomUUID();
  await saveFiles(filesKey, files);
  const edited = applyEdit(draft, "filesKey", filesKey, crypto.randomUUID());
  openDraft(mergeDrafts(currentDraft, edited) ?? edited);
}

export async function isOpenInOtherTab(draft) {
  return (await getOtherTabsResources()).has(`draft:${draft.id}`);
}

async function deleteDisposableDrafts() {
  const lockedResources = await getOtherTabsResources();
  const isOpen = ({ id }) => id === currentDraft.id || lockedResources.has(`draft:${id}`);
  const unusedDrafts = drafts.listDrafts().filter((draft) => draft.isDisposable && !isOpen(draft));
  await drafts.deleteDrafts(unusedDrafts);
}

/** Open this tab's draft after a reload; else that of `serve FILE`, the latest, or `example`. */
export async function resumeSession(file, example) {
  const storedDrafts = drafts.listDrafts();
  const findDraft = (id, versions = {}) =>
    storedDrafts.find((draft) => descendsFrom(draft, { id, versions }));
  const isNewFile = file && sessionStorage.file !== file.id;
  const draft = isNewFile
    ? findDraft(file.id)
    : (findDraft(sessionStorage.draft, JSON.parse(sessionStorage.versions ?? "{}")) ??
      findDraft(sessionStorage.draft) ??
      findDraft(localStorage.lastDraft) ??
      storedDrafts[0]);
  if (draft) openDraft(draft);
  else await createDraft(file ?? { ...example, isDisposable: true });
  drafts.trySetItem(sessionStorage, "file", file?.id);
}

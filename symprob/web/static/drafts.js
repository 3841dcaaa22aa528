// Drafts in localStorage, whose writes are synchronous, so closing the tab loses no edit.
//
// localStorage has no transactions, so nothing is overwritten. A save adds a revision under a new
// key, then removes only the revisions that it supersedes. Readers merge the revisions of an id.
// Revisions that conflict are listed as separate drafts.
import { areFilesSaved, deleteUnusedFiles, saveFiles } from "./attachments.js";
import { FIELDS, mergeDrafts, supersedes } from "./versions.js";

const REVISION_PREFIX = "revision:"; // followed by the draft's id, a colon and a UUID
const LEGACY_PREFIX = "draft:"; // followed by the draft's id; written by release 0.1.0
const TITLE_PREFIX = "title:";

// Storage key -> revision not yet written to localStorage. The backup in sessionStorage, which
// has a separate quota, persists across reloads.
const unsavedRevisions = new Map(JSON.parse(sessionStorage.unsavedRevisions ?? "[]"));
let onStorageChange = () => {};

/** Call `listener` when another tab changes the storage, and after each attempt to write. */
export function watchStorage(listener) {
  onStorageChange = listener;
  addEventListener("storage", retryWrites);
  document.addEventListener("visibilitychange", retryWrites); // a frozen tab may miss events
}

export const hasUnsavedDrafts = () =>
  [...unsavedRevisions.values()].some((revision) => !revision.isDisposable);

/** Convert a 0.1.0 `record`, which has no `versions` and stores its files under `record.id`. */
function convertLegacyRecord({ edited, ...record }) {
  const versions = Object.fromEntries(FIELDS.map((field) => [field, { [record.time]: 1 }]));
  return { ...record, filesKey: record.id, versions };
}

function readRevision(key) {
  try {
    const record = JSON.parse(localStorage.getItem(key));
    return key.startsWith(LEGACY_PREFIX) ? convertLegacyRecord(record) : record;
  } catch {
    return null; // skip a malformed record, so that the other revisions still load
  }
}

/** Return [key, revision] pairs, newest first, of the draft `id` or else of all drafts. */
function readRevisions(id = "") {
  const storedRevisions = Object.keys(localStorage)
    .filter((key) => key.startsWith(REVISION_PREFIX + id) || key.startsWith(LEGACY_PREFIX + id))
    .map((key) => [key, readRevision(key)])
    .filter(([, revision]) => revision);
  return [...unsavedRevisions, ...storedRevisions]
    .filter(([, revision]) => !id || revision.id === id)
    .sort(([, a], [, b]) => b.time - a.time);
}

/** Return the drafts, newest first: all of them, or the conflicting versions of `id`. */
export function listDrafts(id) {
  const drafts = [];
  for (const [, revision] of readRevisions(id)) {
    const index = drafts.findIndex((draft) => mergeDrafts(draft, revision));
    if (index < 0) drafts.push(revision);
    else drafts[index] = mergeDrafts(drafts[index], revision);
  }
  return drafts;
}

/** Merge the stored edits into `draft`. `isStored` is false if no revision merges with it. */
export function mergeStoredEdits(draft) {
  const result = { draft, isStored: false, hasConflict: false };
  const revisions = readRevisions(draft.id).map(([, revision]) => revision);
  for (const revision of revisions) {
    const merged = mergeDrafts(result.draft, revision);
    if (merged) Object.assign(result, { draft: merged, isStored: true });
    else result.hasConflict = true;
  }
  return result;
}

function findSupersededKeys(draft) {
  const revisions = readRevisions(draft.id).filter(([, revision]) => supersedes(draft, revision));
  return revisions.map(([key]) => key);
}

function removeRevision(key) {
  unsavedRevisions.delete(key);
  localStorage.removeItem(key);
}

/** Write `value` to `storage` under `key`. Return false if the quota is exceeded. */
export function trySetItem(storage, key, value) {
  try {
    storage.setItem(key, value);
    return true;
  } catch {
    return false;
  }
}

function writeUnsavedRevisions() {
  for (const [key, revision] of unsavedRevisions) {
    if (!areFilesSaved(revision.filesKey)) continue; // other tabs could not load them
    const supersededKeys = findSupersededKeys(revision).filter((otherKey) => otherKey !== key);
    if (!trySetItem(localStorage, key, JSON.stringify(revision))) continue;
    unsavedRevisions.delete(key);
    supersededKeys.forEach(removeRevision);
  }
  const backup = [...unsavedRevisions].filter(([, { filesKey }]) => areFilesSaved(filesKey));
  trySetItem(sessionStorage, "unsavedRevisions", JSON.stringify(backup));
  onStorageChange();
}

function retryWrites() {
  for (const { filesKey } of unsavedRevisions.values()) {
    if (!areFilesSaved(filesKey)) saveFiles(filesKey).then(writeUnsavedRevisions);
  }
  writeUnsavedRevisions();
}

/** Store `draft`. If the storage is full, it stays listed in this tab until a retry succeeds. */
export function saveDraft(draft) {
  for (const [key, revision] of unsavedRevisions) {
    if (supersedes(draft, revision)) unsavedRevisions.delete(key);
  }
  unsavedRevisions.set(`${REVISION_PREFIX}${draft.id}:${crypto.randomUUID()}`, draft);
  retryWrites();
}

/** Delete the revisions that `drafts` supersede. Revisions with later edits are kept. */
export async function deleteDrafts(drafts) {
  for (const draft of drafts) {
    findSupersededKeys(draft).forEach(removeRevision);
    if (!readRevisions(draft.id).length) localStorage.removeItem(TITLE_PREFIX + draft.id);
  }
  const getReferencedKeys = () => readRevisions().map(([, revision]) => revision.filesKey);
  await deleteUnusedFiles(getReferencedKeys).catch(console.warn);
  retryWrites();
}

// The title is derived from the text by the server. It has its own key, so that a tab that only
// displays a draft never writes a revision.
export const getTitle = (draft) => localStorage.getItem(TITLE_PREFIX + draft.id) ?? draft.title;
export const saveTitle = (draft, title) => trySetItem(localStorage, TITLE_PREFIX + draft.id, title);

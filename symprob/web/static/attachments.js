// The files of drafts, as immutable lists of [path, base64 content] in Cache Storage. Replacing a
// file stores a new list under a new key, so a draft's `filesKey` identifies the exact contents.
import { acquireLock, getOtherTabsResources } from "./locks.js";

const openCache = () => caches.open("drafts");
const loadedFiles = new Map(); // key -> file list
const unsavedKeys = new Set();
const activeWrites = new Map(); // key -> promise of the pending write

const lockFiles = (key) => acquireLock(`files:${key}`);

export const areFilesSaved = (key) => !unsavedKeys.has(key);

export async function loadFiles(key) {
  if (!key) return [];
  if (!loadedFiles.has(key)) {
    await lockFiles(key);
    const response = await (await openCache()).match(key);
    if (!response) return [];
    loadedFiles.set(key, await response.json());
  }
  return loadedFiles.get(key);
}

/** Cache `files` under `key`. On failure they stay in memory and `areFilesSaved(key)` is false. */
export function saveFiles(key, files = loadedFiles.get(key)) {
  if (!files) return Promise.resolve();
  loadedFiles.set(key, files);
  unsavedKeys.add(key);
  if (!activeWrites.has(key)) {
    const write = lockFiles(key)
      .then(openCache)
      .then((cache) => cache.put(key, Response.json(files)))
      .then(() => unsavedKeys.delete(key), console.warn)
      .finally(() => activeWrites.delete(key));
    activeWrites.set(key, write);
  }
  return activeWrites.get(key);
}

/** Delete each list that no other tab uses and whose key is not in `getReferencedKeys()`. */
export async function deleteUnusedFiles(getReferencedKeys) {
  // A writer locks, stores the list, then stores the reference. Reading the lists first and the
  // references last therefore finds a lock or a reference for every list that is still needed.
  const cache = await openCache();
  const storedKeys = (await cache.keys()).map(({ url }) => url.split("/").at(-1));
  const lockedResources = await getOtherTabsResources();
  const usedKeys = new Set([...getReferencedKeys(), ...activeWrites.keys()]);
  const unusedKeys = [...new Set([...storedKeys, ...loadedFiles.keys()])].filter(
    (key) => !usedKeys.has(key) && !lockedResources.has(`files:${key}`),
  );
  for (const key of unusedKeys) loadedFiles.delete(key);
  await Promise.all(unusedKeys.map((key) => cache.delete(key)));
}

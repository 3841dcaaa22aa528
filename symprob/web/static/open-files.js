// The Open command: attaches the files if the draft references all of them, else creates a draft.
import { loadFiles } from "./attachments.js";
import { postJob, requireSuccess } from "./requests.js";
import { createDraft, currentDraft, replaceFiles } from "./session.js";
import { getMessage } from "./settings.js";

let queue = Promise.resolve();

const getBaseName = (path) => path.split("/").at(-1);

function readFile(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve([file.name, reader.result.split(",")[1] ?? ""]);
    reader.onerror = () => reject(new Error(`${file.name}: ${getMessage("unreadable")}`));
    reader.readAsDataURL(new Blob([file]));
  });
}

/** Return, for each of `openedFiles`, the `include` and `data` paths with the same base name. */
async function findReferences(text, attachedFiles, openedFiles) {
  const openedNames = openedFiles.map(([name]) => name);
  const remainingFiles = attachedFiles.filter(([path]) => !openedNames.includes(getBaseName(path)));
  const files = [...remainingFiles, ...openedFiles].filter(([path]) => /\.prob$/i.test(path));
  const { paths } = requireSuccess(await postJob("list_references", { text, files }));
  return openedNames.map((name) => paths.filter((path) => getBaseName(path) === name));
}

/** Replace each name in `files` with its path in `references`; `File.name` has no directory. */
function assignPaths(files, references) {
  return files.map(([name, content], index) => {
    const paths = references[index];
    if (paths.length > 1) throw new Error(`${paths.join(", ")}: ${getMessage("same_name")}`);
    return [paths[0] ?? name, content];
  });
}

async function attachFilesOrCreateDraft(selectedFiles) {
  const draft = currentDraft;
  const openedFiles = await Promise.all(selectedFiles.map(readFile));
  const attachedFiles = await loadFiles(draft.filesKey);
  const references = await findReferences(draft.text, attachedFiles, openedFiles);
  if (references.every((paths) => paths.length)) {
    const otherFiles = attachedFiles.filter(([path]) => !new Map(openedFiles).has(path));
    const files = new Map([...otherFiles, ...assignPaths(openedFiles, references)]);
    return replaceFiles(draft, [...files]);
  }
  const source = requireSuccess(await postJob("upload", { files: openedFiles }));
  const files = assignPaths(source.files, await findReferences(source.text, [], source.files));
  return createDraft({ ...source, files });
}

/** Open `selectedFiles` after those of earlier calls. Rejects with a message for the user. */
export function openFiles(selectedFiles) {
  const result = queue.then(() => selectedFiles.length && attachFilesOrCreateDraft(selectedFiles));
  queue = result.catch(() => {});
  return result;
}

// The dialog that lists the examples and the stored drafts other than `currentDraft`.
import { $, createElement } from "./dom.js";
import { deleteDrafts, getTitle, listDrafts } from "./drafts.js";
import { currentDraft, isOpenInOtherTab, openDraft } from "./session.js";
import { getMessage, serverConfig, settings } from "./settings.js";
import { mergeDrafts } from "./versions.js";

function createCard(source, title, onSelect) {
  const timestamp = source.time && new Date(source.time).toLocaleString(settings.lang);
  const onclick = () => {
    $("gallery").close();
    onSelect(source);
  };
  const lines = source.text.split("\n").filter((line) => line.trim().length > 1);
  const summary = createElement("code", {}, lines.slice(-3).join("\n").slice(0, 300));
  const parts = [
    createElement("b", {}, title || source.name),
    createElement("small", {}, timestamp ?? ""),
    summary,
  ];
  return createElement("li", {}, createElement("button", { onclick }, ...parts));
}

function createDraftCard(draft) {
  const item = createCard(draft, getTitle(draft), openDraft);
  const status = createElement("small", { role: "status" });
  const onclick = async () => {
    status.textContent = (await isOpenInOtherTab(draft)) ? getMessage("in_use") : "";
    if (status.textContent) return;
    if (!confirm(`${getMessage("delete")}: ${item.querySelector("b").textContent}`)) return;
    await deleteDrafts([draft]);
    renderDraftList();
  };
  item.firstChild.append(status);
  item.append(createElement("button", { className: "delete", onclick }, getMessage("delete")));
  return item;
}

function renderDraftList() {
  const isListed = (draft) => !draft.isDisposable && !mergeDrafts(currentDraft, draft);
  $("drafts").replaceChildren(...listDrafts().filter(isListed).map(createDraftCard));
}

/** Show the dialog, and call `openExample(example)` when the user selects an example. */
export function openGallery(openExample) {
  renderDraftList();
  const cards = serverConfig.examples.map((example) =>
    createCard(example, example.title, openExample),
  );
  $("examples").replaceChildren(...cards);
  $("gallery").showModal();
}

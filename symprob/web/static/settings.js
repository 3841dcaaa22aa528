// The server's configuration, the user's settings, and the localized messages.
import { $, createElement } from "./dom.js";
import { trySetItem } from "./drafts.js";

const SETTING_NAMES = ["method", "detail", "notation", "lang"];

export const serverConfig = await (await fetch("setup")).json();
const browserLanguage = navigator.language.slice(0, 2);
export const settings = {
  mode: "solve",
  ...Object.fromEntries(SETTING_NAMES.map((name) => [name, serverConfig.choices[name][0]])),
  ...(browserLanguage in serverConfig.words && { lang: browserLanguage }),
  ...JSON.parse(localStorage.settings ?? "{}"),
};
export const getMessage = (key) => serverConfig.words[settings.lang][key];

export function applySettings() {
  document.documentElement.lang = settings.lang;
  for (const node of document.querySelectorAll("[data-say]")) {
    node.textContent = getMessage(node.dataset.say);
  }
  for (const node of document.querySelectorAll("[data-mode]")) {
    node.hidden = node.dataset.mode !== settings.mode;
  }
  for (const name of SETTING_NAMES) $(name).value = settings[name];
  $("open").title = getMessage("open_what");
  $("modes").querySelector(`[value=${settings.mode}]`).checked = true;
}

/** Call `listener` when the user changes a setting, and store `settings` in localStorage. */
export function watchSettings(listener) {
  const createChangeHandler = (name) => (event) => {
    settings[name] = event.target.value;
    applySettings();
    listener();
    trySetItem(localStorage, "settings", JSON.stringify({ ...settings, method: "auto" }));
  };
  for (const name of SETTING_NAMES) $(name).onchange = createChangeHandler(name);
  $("modes").onchange = createChangeHandler("mode");
}

for (const name of SETTING_NAMES) {
  for (const value of serverConfig.choices[name]) {
    const label = serverConfig.words[value]?.name ?? "";
    const option = $(name).appendChild(createElement("option", { value }, label));
    if (name !== "lang") option.dataset.say = `${name}_${value}`;
  }
}

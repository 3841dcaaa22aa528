export const $ = (id) => document.getElementById(id);

/** Create a `tagName` element. Strings in `children` become text nodes, not parsed HTML. */
export function createElement(tagName, properties, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

export function downloadFile(fileName, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  createElement("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

let notificationTimer;

/** Show `message` in #notice for `durationSeconds`, replacing the previous message. */
export function showNotification(message, durationSeconds = 4) {
  $("notice").textContent = message;
  clearTimeout(notificationTimer);
  notificationTimer = setTimeout(() => $("notice").replaceChildren(), 1000 * durationSeconds);
}

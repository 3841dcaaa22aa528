// A textarea over a mirror element, which sets the height and renders line numbers and highlights.
import { createElement } from "./dom.js";

/**
 * Update the mirror of `textarea` and highlight `marks`, each a `{ line, column, length }`.
 * `line` and `column` are 1-based; `column` and `length` count code points.
 */
export function renderEditor(textarea, marks = []) {
  const mirror = textarea.previousElementSibling;
  const lines = textarea.value.split("\n");
  while (mirror.children.length > lines.length) mirror.lastChild.remove();
  const rows = [...mirror.children];
  lines.forEach((line, index) => {
    const row = rows[index] ?? mirror.appendChild(createElement("div"));
    const lineMarks = marks.filter((mark) => mark.line === index + 1);
    if (lineMarks.length || row.className || row.textContent !== line) {
      row.className = lineMarks.length ? "faulty" : "";
      row.replaceChildren(...highlightRanges([...line], lineMarks));
    }
  });
  textarea.ariaInvalid = marks.length > 0;
}

function highlightRanges(characters, marks) {
  const parts = [];
  let endIndex = 0;
  for (const { column, length } of marks.sort((a, b) => a.column - b.column)) {
    const startIndex = Math.max(column - 1, endIndex);
    parts.push(characters.slice(endIndex, startIndex).join(""));
    endIndex = Math.max(column - 1 + length, startIndex);
    parts.push(createElement("mark", {}, characters.slice(startIndex, endIndex).join("")));
  }
  return [...parts, characters.slice(endIndex).join("")];
}

/** Replace only the range of `field` that differs from `value`, to preserve the caret position. */
export function replaceValue(field, value) {
  const oldValue = field.value;
  if (oldValue === value) return;
  const maxLength = Math.min(oldValue.length, value.length);
  let startIndex = 0;
  while (startIndex < maxLength && oldValue[startIndex] === value[startIndex]) startIndex++;
  let suffixLength = 0;
  const isSameFromEnd = (count) => oldValue.at(-1 - count) === value.at(-1 - count);
  while (startIndex + suffixLength < maxLength && isSameFromEnd(suffixLength)) suffixLength++;
  const replacement = value.slice(startIndex, value.length - suffixLength);
  field.setRangeText(replacement, startIndex, oldValue.length - suffixLength, "preserve");
}

/** Select `length` code points of `field` from the 1-based `line` and `column`, and focus it. */
export function selectRange(field, { line, column, length }) {
  const lines = field.value.split("\n");
  const lineOffset = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  const getOffset = (count) =>
    lineOffset + [...(lines[line - 1] ?? "")].slice(0, count).join("").length;
  field.setSelectionRange(getOffset(column - 1), getOffset(column - 1 + length));
  field.focus();
}

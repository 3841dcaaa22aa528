// The file that Save writes: the problem, then the question and the working as comment lines.
const LINE_BREAK = /[\n\v\f\x85\u2028\u2029]/g; // every character that ends a .prob comment
const COMMENT_BLOCK = /\n(?:# \[symprob (?:question|working)\][^\n]*(?:\n|$))+\n*$/;

const getPrefix = (field) => `# [symprob ${field}]`;

export function formatSavedText(draft) {
  const comments = ["question", "working"]
    .filter((field) => draft[field])
    .map((field) => {
      const prefix = `${getPrefix(field)} `;
      return `${prefix}${draft[field].replace(LINE_BREAK, `$&${prefix}`)}\n`;
    });
  return comments.length ? `${draft.text}\n${comments.join("")}` : draft.text;
}

/** Parse the output of `formatSavedText`. Without a comment block, `text` is all of `content`. */
export function splitSavedText(content) {
  const match = COMMENT_BLOCK.exec(content);
  const lines = match?.[0].split("\n") ?? [];
  const parseField = (field) => {
    const prefixes = new RegExp(`(^|${LINE_BREAK.source})# \\[symprob ${field}\\] ?`, "g");
    const fieldLines = lines.filter((line) => line.startsWith(getPrefix(field)));
    return fieldLines.join("\n").replace(prefixes, "$1");
  };
  return {
    text: content.slice(0, match?.index),
    question: parseField("question"),
    working: parseField("working"),
  };
}

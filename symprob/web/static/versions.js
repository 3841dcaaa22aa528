// Edits and merges of immutable drafts. Each editable field has a version vector, which counts
// the edits that each writer has made to it. Timestamps are not used to resolve conflicts.
export const TEXT_FIELDS = ["text", "question", "working"];
export const FIELDS = [...TEXT_FIELDS, "filesKey"];

/** Return `draft` with `field` set to `value`. The edits of one `writerId` must be sequential. */
export function applyEdit(draft, field, value, writerId) {
  const vector = draft.versions[field] ?? {};
  const versions = {
    ...draft.versions,
    [field]: { ...vector, [writerId]: (vector[writerId] ?? 0) + 1 },
  };
  return { ...draft, [field]: value, versions, time: Date.now(), isDisposable: false };
}

/** Return whether `field` of `draft` reflects every edit that `other` has made to it. */
function includesEdits(draft, other, field) {
  return Object.entries(other.versions[field] ?? {}).every(
    ([writerId, count]) => count <= (draft.versions[field]?.[writerId] ?? 0),
  );
}

function mergeVectors(left = {}, right = {}) {
  const entries = [...Object.entries(left), ...Object.entries(right)];
  return Object.fromEntries(entries.toSorted(([, a], [, b]) => a - b));
}

/** Return a draft with the edits of both, or null if the ids differ or a field has a conflict. */
export function mergeDrafts(left, right) {
  if (left.id !== right.id) return null;
  const merged = {
    ...left,
    versions: {},
    time: Math.max(left.time, right.time),
    isDisposable: Boolean(left.isDisposable && right.isDisposable),
  };
  for (const field of FIELDS) {
    if (left[field] !== right[field]) {
      const isRightNewer = includesEdits(right, left, field);
      if (isRightNewer === includesEdits(left, right, field)) return null;
      if (isRightNewer) merged[field] = right[field];
    }
    merged.versions[field] = mergeVectors(left.versions[field], right.versions[field]);
  }
  return merged;
}

/** Return whether `draft` reflects every edit in `other`, which needs only `id` and `versions`. */
export function descendsFrom(draft, other) {
  return draft.id === other.id && FIELDS.every((field) => includesEdits(draft, other, field));
}

/** Return whether `draft` descends from `other` without conflict, so `other` can be deleted. */
export function supersedes(draft, other) {
  return descendsFrom(draft, other) && mergeDrafts(draft, other) !== null;
}

// Web Locks on the drafts and files in use. The browser releases a tab's locks when it closes.
const TAB_PREFIX = `${crypto.randomUUID()} `;

/** Acquire a shared lock on `resource` for this tab. Resolves to a function that releases it. */
export function acquireLock(resource) {
  return new Promise((resolve) => {
    navigator.locks.request(TAB_PREFIX + resource, { mode: "shared" }, () => new Promise(resolve));
  });
}

export async function getOtherTabsResources() {
  const { held } = await navigator.locks.query();
  const names = held.map(({ name }) => name).filter((name) => !name.startsWith(TAB_PREFIX));
  return new Set(names.map((name) => name.slice(TAB_PREFIX.length)));
}

// What a tab keeps over a reload. Where a browser forbids that, it lasts as long as the page.

/** @type {Map<string, string | null>} */
const inPage = new Map();

/** @param {string} key */
export function recall(key) {
  try {
    return inPage.has(key) ? inPage.get(key) ?? null : sessionStorage.getItem(key);
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {string | null} text null forgets it
 */
export function remember(key, text) {
  inPage.set(key, text);
  try {
    sessionStorage.removeItem(key); // or the old text would stay, if the new one does not fit
    if (text !== null) sessionStorage.setItem(key, text);
  } catch {
    // The page has it.
  }
}

export function forgetAll() {
  inPage.clear();
  try {
    sessionStorage.clear();
  } catch {
    // Nothing was stored.
  }
}

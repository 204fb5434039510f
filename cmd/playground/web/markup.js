// Markdown may hold HTML, and a graph's own text is part of hovers and of the table of faults.

const harmless = new Set(["p", "h3", "h4", "ul", "ol", "li", "pre", "code", "strong", "em", "table", "thead", "tbody", "tr", "th", "td"]);

/**
 * Writes HTML anew, with only harmless tags and no attributes. Any other element becomes text.
 * @param {string} html
 */
export function sanitize(html) {
  const template = document.createElement("template"); // what is in it loads and runs nothing
  template.innerHTML = html;
  return rewriteChildren(template.content);
}

/**
 * @param {Node} parent
 * @returns {string}
 */
function rewriteChildren(parent) {
  return Array.from(parent.childNodes, (node) => {
    if (!(node instanceof Element)) return escape(node.textContent ?? "");
    const tag = node.localName;
    if (harmless.has(tag)) return `<${tag}>${rewriteChildren(node)}</${tag}>`;
    if (tag === "br") return "<br>";
    // Markdown makes these by itself, of an address and of highlighted code.
    if (tag === "a" || tag === "span") return rewriteChildren(node);
    return escape(node.outerHTML);
  }).join("");
}

/** @param {string} text */
function escape(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}

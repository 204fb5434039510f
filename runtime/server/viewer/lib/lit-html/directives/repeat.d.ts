import type { Template, View } from "../lit-html.js";
export function repeat<T>(entries: Iterable<T>, keyOf: (entry: T) => string | number, viewOf: (entry: T) => View): Template;

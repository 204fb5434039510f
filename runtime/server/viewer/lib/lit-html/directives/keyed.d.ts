import type { Template, View } from "../lit-html.js";
export function keyed(key: unknown, view: View): Template;

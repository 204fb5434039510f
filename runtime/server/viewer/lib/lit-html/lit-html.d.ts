export interface Template { readonly strings: TemplateStringsArray }
export type View = Template | Node | string | number | typeof nothing | undefined | readonly View[];
export const nothing: unique symbol;
export function html(strings: TemplateStringsArray, ...values: unknown[]): Template;
export function render(view: View, into: HTMLElement): void;

// The build supplies these two modules.

declare module "graphc-examples" {
  const examples: import("./projects.js").Project[];
  export default examples;
}

/** From Go's wasm_exec.js, which is imported as "go-wasm-exec". */
declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

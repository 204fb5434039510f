// Runs Graphviz: DOT in, SVG out.

import { instance } from "@viz-js/viz";

const graphviz = instance();

self.onmessage = async ({ data: dot }) => {
  try {
    postMessage({ svg: (await graphviz).renderString(dot, { format: "svg" }) });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};

import { startViewer } from "./app.js";

startViewer({ fetch: (path, options) => fetch(path, options) });

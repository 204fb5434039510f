// The real viewer, in the playground's frame. The page around it stands in for the network.

import { startViewer } from "../../../runtime/server/viewer/app.js";

addEventListener("hashchange", () => frameElement?.dispatchEvent(new Event("moved")));
if (frameElement) frameElement.dispatchEvent(new CustomEvent("hostwanted", { detail: startViewer }));
else location.replace(".");

// Takes one sample of LangGraph: node bench.js WORK SIZE
import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { Annotation, DeltaChannel, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

const [work, size] = [process.argv[2], Number(process.argv[3])];
const config = { recursionLimit: size + 10, configurable: { thread_id: "bench" } };
const increment = (state) => ({ n: state.n + 1 });
const count = (state) => ({ n: state.items.length });
const appending = () => Annotation({ reducer: (items, more) => items.concat(more), default: () => [] });
const newGraph = (items) => new StateGraph(Annotation.Root({ n: Annotation(), ...(items && { items }) }));

const loop = () =>
  newGraph()
    .addNode("a", increment)
    .addEdge(START, "a")
    .addConditionalEdges("a", (state) => (state.n < size ? "a" : END));

function chain() {
  const graph = newGraph();
  let before = START;
  for (let i = 0; i < size; i++) {
    graph.addNode(`n${i}`, increment).addEdge(before, `n${i}`);
    before = `n${i}`;
  }
  return graph.addEdge(before, END);
}

function fanOut() {
  const graph = newGraph(appending()).addNode("merge", count).addEdge("merge", END);
  for (let i = 0; i < size; i++) {
    graph.addNode(`n${i}`, (state) => ({ items: [state.n + 1] }));
    graph.addEdge(START, `n${i}`).addEdge(`n${i}`, "merge");
  }
  return graph;
}

const appends = (items) =>
  newGraph(items)
    .addNode("a", () => ({ items: [randomBytes(768).toString("base64")] }))
    .addNode("merge", count)
    .addEdge(START, "a")
    .addConditionalEdges("a", (state) => (state.items.length < size ? "a" : "merge"))
    .addEdge("merge", END);

async function inMemory(graph) {
  const compiled = graph.compile();
  const run = async () => (await compiled.invoke({ n: 0 }, config)).n;
  let result;
  for (const began = performance.now(); performance.now() - began < 500; ) result = await run();
  const began = performance.now();
  let runs = 0;
  for (; performance.now() - began < 500; runs++) await run();
  return { millis: (performance.now() - began) / runs, result };
}

async function stored(graph, synced) {
  const checkpointer = SqliteSaver.fromConnString("runs.db");
  if (synced) checkpointer.db.pragma("synchronous=FULL");
  const compiled = graph.compile({ checkpointer });
  const began = performance.now();
  const { n } = await compiled.invoke({ n: 0 }, synced ? { ...config, durability: "sync" } : config);
  const millis = performance.now() - began;
  checkpointer.db.close();
  return { millis, result: n, bytes: readdirSync(".").reduce((sum, file) => sum + statSync(file).size, 0) };
}

const workloads = {
  loop: () => inMemory(loop()),
  chain: () => inMemory(chain()),
  "fan-out": () => inMemory(fanOut()),
  "stored-loop": () => stored(loop(), false),
  "synced-loop": () => stored(loop(), true),
  appends: () => stored(appends(appending()), false),
  "delta-appends": () => stored(appends(new DeltaChannel((items, writes) => items.concat(...writes))), false),
};
setMaxListeners(0); // a fan-out would print a warning for each node
console.log(JSON.stringify(await workloads[work]()));

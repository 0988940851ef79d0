// Prints the threads of a Chrome trace, with their calls as DevTools' engine nests them.
import fs from "node:fs";
import process from "node:process";
import "@paulirish/trace_engine/analyze-trace.mjs";
import * as Trace from "@paulirish/trace_engine/models/trace/trace.js";

const model = Trace.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(fs.readFileSync(process.argv[2], "utf8")).traceEvents);
const { Meta, Renderer, UserTimings } = model.parsedTrace().data;

const threads = [];
for (const [pid, owner] of Renderer.processes) {
  for (const [tid, thread] of owner.threads) {
    const events = [];
    const visit = (node) => {
      events.push({ ...node.entry, depth: node.depth });
      node.children.forEach(visit);
    };
    thread.tree?.roots.forEach(visit);
    const stretches = UserTimings.performanceMeasures
      .filter((measure) => measure.pid === pid && measure.tid === tid)
      .map(({ ts, dur, name }) => [ts, ts + dur, name]);
    const process = Meta.processNames.get(pid);
    threads.push({ pid, tid, name: thread.name, process, events, stretches });
  }
}
process.stdout.write(JSON.stringify(threads));

// The gate, with the time in all of its handlers summed for each turn.
import { record } from "../../__test__/pi/rig/events.mjs";
import portcullis from "../../extension/index.ts";

export default function (pi) {
  let ms = 0;
  const on = (name, handler) =>
    pi.on(name, (event, ctx) => {
      const start = performance.now();
      const stop = (result) => {
        ms += performance.now() - start;
        return result;
      };
      const result = handler(event, ctx);
      return result instanceof Promise ? result.then(stop) : stop(result);
    });
  portcullis(Object.assign(Object.create(pi), { on }));
  pi.on("turn_end", (_event, ctx) => {
    record("spent", { ms, entries: ctx.sessionManager.getBranch().length });
    ms = 0;
  });
}

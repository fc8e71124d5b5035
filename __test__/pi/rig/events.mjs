// The clock and the event file that the driver shares with the extensions that it loads into pi.
import { appendFileSync } from "node:fs";

export const now = () => performance.timeOrigin + performance.now();

export const record = (type, fields, file = process.env.RIG_EVENTS) =>
  appendFileSync(file, `${JSON.stringify({ type, at: now(), ...fields })}\n`);

// What the address selects. Every view takes it from here, and none resolves it again.
import { type Address, type Change, numberIn } from "./address";
import type { Advice, Caller, DataObject, Kernel, Placed, Profile, Row } from "./data";
import { kernelOf, objectsIn, rowHolding, treeOf } from "./data";

// A kernel stands for its row of the table, as in the text report. If it has none, or the address says `whole`, it
// stands for itself with all under it.
export interface Subject {
  kernel: Kernel;
  row?: Row; // if the figures are that row's
  work: Placed;
  members: Set<number>; // the kernels whose own work they sum
  name: string; // says which of the two it is, where they differ
}

export interface Selection {
  subject?: Subject;
  advice?: Advice;
  frame?: Caller;
  object?: DataObject;
  thread?: number;
  range?: [from: number, to: number];
  unknown: string[]; // what the address names and the profile lacks
  windows: number[]; // the indices of those of the thread and the range
  isLit: (members: number[]) => boolean; // whether these kernels have a part in all that is selected
}

export const noKernel: Change = { kernel: undefined, whole: undefined, advice: undefined, frame: undefined };
export const noRange: Change = { from: undefined, to: undefined };
export const nothing: Change = { ...noKernel, ...noRange, object: undefined, thread: undefined };

export const ofRow = (kernel: number | undefined): Change => ({ ...noKernel, kernel });
export const ofWhole = (kernel: number): Change => ({ ...noKernel, kernel, whole: 1 });

export function rowOf(profile: Profile, id: number): Row | undefined {
  const row = rowHolding(profile, id);
  return row?.kernel === id ? row : undefined;
}

export function subjectOf(profile: Profile, id: number | undefined, isWhole = false): Subject | undefined {
  const kernel = kernelOf(profile, id);
  if (!kernel) return undefined;
  const row = isWhole && !kernel.is_its_row ? undefined : rowOf(profile, kernel.id);
  const members = new Set(row?.members ?? treeOf(profile, kernel.id));
  const isPlain = kernel.is_its_row || (!rowOf(profile, kernel.id) && members.size === 1);
  const name = isPlain ? kernel.label : `${kernel.label} (${row ? "own" : "total"})`;
  return { kernel, row, work: row ?? kernel, members, name };
}

function windowsOf({ windows }: Profile, thread: number | undefined, [from, to] = [0, Infinity]): number[] {
  const chosen: number[] = [];
  windows.start.forEach((start, at) => {
    if ((thread ?? windows.thread[at]) === windows.thread[at] && (windows.end[at] ?? 0) > from && start < to)
      chosen.push(at);
  });
  return chosen;
}

// A window names only the kernels with a fair share of it, so a row that none names may have run at any time.
function rowsAtOtherTimes(profile: Profile, chosen: number[]): Set<Row | undefined> {
  const rowsIn = (lists: (number[] | undefined)[]): (Row | undefined)[] => {
    const ids = new Set<number>();
    for (const list of lists) list?.forEach((id) => ids.add(id));
    return [...ids].map((id) => rowHolding(profile, id));
  };
  const rows = new Set(rowsIn(profile.windows.kernels));
  for (const row of rowsIn(chosen.map((at) => profile.windows.kernels[at]))) rows.delete(row);
  return rows;
}

export function selectionOf(profile: Profile, address: Address): Selection {
  const id = (name: string): number => numberIn(address[name]) ?? NaN;
  const advice = profile.advice[id("advice") - 1];
  const frame = profile.callers[id("frame") - 1];
  const object = objectsIn(profile).get(id("object"));
  const thread = profile.windows.thread.includes(id("thread")) ? id("thread") : undefined;
  const range: Selection["range"] = id("to") > id("from") ? [id("from"), id("to")] : undefined;
  const subject = frame
    ? subjectOf(profile, frame.kernel, true)
    : subjectOf(profile, advice?.kernels[0] ?? id("kernel"), address.whole !== undefined);
  const unknown = Object.entries({ kernel: subject, advice, frame, object, thread })
    .filter(([name, found]) => address[name] !== undefined && found === undefined)
    .map(([name]) => name);
  const windows = windowsOf(profile, thread, range);
  const absent = range || thread !== undefined ? rowsAtOtherTimes(profile, windows) : undefined;
  const users = object && new Set(object.kernels.map((use) => use.kernel));
  const concerned = advice
    ? new Set(advice.kernels.flatMap((kernel) => [...(subjectOf(profile, kernel)?.members ?? [])]))
    : subject?.members;
  const isLit = (members: number[]): boolean =>
    members.some((member) => {
      const row = rowHolding(profile, member);
      return (concerned?.has(member) ?? true) && (users?.has(row?.kernel ?? 0) ?? true) && !absent?.has(row);
    });
  return { subject, advice, frame, object, thread, range, unknown, windows, isLit };
}

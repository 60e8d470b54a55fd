// The view and the selection, which live in the URL's fragment.
import { useLayoutEffect, useState } from "preact/hooks";

import { lineage, type Page, type Profile } from "./data";

const numbers = ["profile", "kernel", "object", "thread", "from", "to"] as const;
export type Selection = { view: string } & Partial<Record<(typeof numbers)[number], number>>;
export type Select = (change: Partial<Selection>, replace?: boolean) => void;

export interface ViewProps {
  page: Page;
  profile: Profile;
  selection: Selection;
  select: Select;
}

function read(): Selection {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const selection: Selection = { view: parameters.get("view") ?? "roofline" };
  for (const name of numbers) {
    const value = Number(parameters.get(name) ?? NaN);
    if (Number.isFinite(value)) selection[name] = value;
  }
  return selection;
}

export function useSelection(): [Selection, Select] {
  const [selection, setSelection] = useState(read);
  useLayoutEffect(() => addEventListener("popstate", () => setSelection(read())), []);
  const select: Select = (change, replace = false) => {
    const entries = Object.entries({ ...read(), ...change }).filter(([, value]) => value !== undefined);
    const fragment = `#${new URLSearchParams(entries.map(([name, value]) => [name, String(value)])).toString()}`;
    history[replace ? "replaceState" : "pushState"](null, "", fragment);
    setSelection(read());
  };
  return [selection, select];
}

// The indices of the windows of the selected thread and time.
export function chosenWindows({ windows }: Profile, { thread, from = 0, to = Infinity }: Selection): number[] {
  const chosen: number[] = [];
  for (let at = 0; at < windows.start.length; ++at) {
    if (
      (thread ?? windows.thread[at]) === windows.thread[at] &&
      (windows.end[at] ?? 0) > from &&
      (windows.start[at] ?? 0) < to
    )
      chosen.push(at);
  }
  return chosen;
}

// Tells whether a kernel has a part in all that is selected.
export function relevance(profile: Profile, selection: Selection): (kernel: number) => boolean {
  const inTime = selection.thread !== undefined || selection.from !== undefined;
  const running = new Set(inTime ? chosenWindows(profile, selection).map((at) => profile.windows.kernel[at]) : []);
  const withParents = new Set([...running].flatMap((id) => lineage(profile, id).map((kernel) => kernel.id)));
  const around = new Set(lineage(profile, selection.kernel).map((kernel) => kernel.id));
  return (id) =>
    (around.size === 0 || around.has(id) || lineage(profile, id).some((kernel) => kernel.id === selection.kernel)) &&
    (selection.object === undefined ||
      (profile.kernels[id - 1]?.objects.some((use) => use.id === selection.object) ?? false)) &&
    (!inTime || withParents.has(id));
}

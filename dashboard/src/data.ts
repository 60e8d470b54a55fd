// The page's data, and look-ups in it. Its types are generated from page.schema.json.
import type { DataObject, Kernel, Level, Profile, Row } from "./page";

export type * from "./page";
export type Cell = string | number | null | undefined;
export const levels: readonly Level[] = ["L1", "L2", "L3", "HBM", "DRAM"];

// Worked out once for each profile.
function indexed<Index>(make: (profile: Profile) => Index): (profile: Profile) => Index {
  const made = new Map<Profile, Index>();
  return (profile) => made.get(profile) ?? (made.set(profile, make(profile)).get(profile) as Index);
}

export const childrenIn = indexed((profile) => Map.groupBy(profile.kernels, (kernel) => kernel.parent));
export const objectsIn = indexed((profile) => new Map(profile.objects.map((object) => [object.id, object])));
const namesakesIn = indexed((profile) => Map.groupBy(profile.objects, (object) => object.name));
const rowsIn = indexed((profile) => new Map(profile.table.flatMap((row) => row.members.map((id) => [id, row]))));
const textsIn = indexed(
  (profile) =>
    new Map<string, string>(
      profile.kernels.flatMap(({ source }) =>
        source.flatMap(({ file, line, text }) => (text === undefined ? [] : [[`${file}:${line}`, text] as const])),
      ),
    ),
);

export const kernelOf = (profile: Profile, id: number | undefined): Kernel | undefined =>
  id === undefined ? undefined : profile.kernels[id - 1];

export const labelOf = (profile: Profile, id: number): string => kernelOf(profile, id)?.label ?? "";

// In a recording, a GPU's kernels divide its busy time among themselves, and the host's its own.
export const isBesideHost = (profile: Profile, id: number): boolean =>
  profile.devices[0]?.kind === "cpu" && profile.devices[kernelOf(profile, id)?.device ?? 0]?.kind === "gpu";

// The row of the table that holds the kernel's own work.
export const rowHolding = (profile: Profile, id: number): Row | undefined => rowsIn(profile).get(id);

export interface Place {
  file?: string;
  line?: number;
}
export const textAt = (profile: Profile, { file, line }: Place): string | undefined =>
  textsIn(profile).get(`${file}:${line}`);
export const isSamePlace = (one: Place, other: Place | undefined): boolean =>
  one.file !== undefined && one.file === other?.file && one.line === other.line;

// Objects of one name are told apart by their lines, or else by their numbers.
export function nameOf(profile: Profile, object: DataObject): string {
  const namesakes = namesakesIn(profile).get(object.name) ?? [];
  if (namesakes.length < 2) return object.name;
  const isAlone = object.line && namesakes.filter((other) => other.line === object.line).length === 1;
  return isAlone ? `${object.name}:${object.line}` : `${object.name} #${object.id}`;
}

// From the kernel outwards.
export function lineage(profile: Profile, id: number | undefined): Kernel[] {
  const kernel = kernelOf(profile, id);
  return kernel ? [kernel, ...lineage(profile, kernel.parent)] : [];
}

// The kernel, and all under it.
export function treeOf(profile: Profile, id: number): number[] {
  return [id, ...(childrenIn(profile).get(id) ?? []).flatMap((child) => treeOf(profile, child.id))];
}

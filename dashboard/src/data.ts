// The page's data. Its types are generated from page.schema.json.
import type { Kernel, Level, Profile } from "./page";

export type * from "./page";
export type Cell = string | number | null | undefined;
export const levels: readonly Level[] = ["L1", "L2", "L3", "HBM", "DRAM"];

export function kernelOf(profile: Profile, id: number | undefined): Kernel | undefined {
  return id === undefined ? undefined : profile.kernels[id - 1];
}

export function labelOf(profile: Profile, id: number): string {
  return kernelOf(profile, id)?.label ?? "";
}

// From the kernel outwards.
export function lineage(profile: Profile, id: number | undefined): Kernel[] {
  const kernel = kernelOf(profile, id);
  return kernel ? [kernel, ...lineage(profile, kernel.parent)] : [];
}

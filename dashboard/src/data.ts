// The report's JSON, as the page gets it: what is unknown is absent.

export const levels = ["L1", "L2", "L3", "HBM", "DRAM"] as const;
export type Level = (typeof levels)[number];
export type ByLevel = Partial<Record<Level, number>>;

export interface Spread {
  min: number;
  mean: number;
  max: number;
  max_rank: number;
}

export interface Rank {
  rank: number;
  host: string;
  gpu?: string;
  seconds?: number;
  mpi_seconds?: number;
  flops?: number;
}

export interface Work {
  // The longest rows have `each_seconds`, in the order of the profile's ranks.
  ranks?: { seconds?: Spread; flops?: Spread; imbalance?: number; each_seconds?: number[] };
  seconds?: number;
  flops_per_second?: number;
  flops?: Record<string, number>;
  bytes: ByLevel;
  intensity: ByLevel;
  bound?: string;
  headroom?: number;
  mix_headroom?: number;
  at_roof: boolean;
  vectorised?: number;
  latency_seconds?: number;
  method: Record<string, string>;
  // For its own precision, threads and instructions.
  roofs?: { precision?: string; threads: number; peak?: number; mix?: number; bandwidths: ByLevel };
}

export interface Advice {
  id: string;
  evidence: string;
  change: string;
  saves_seconds: number;
  kernel: number;
  file?: string;
  line?: number;
}

export interface Use {
  bytes: ByLevel;
  pattern?: string;
  stride_bytes?: number;
  stall_share?: number;
  blame_share?: number;
}

export interface Kernel extends Work {
  id: number;
  parent?: number;
  name: string;
  label: string;
  kind: string;
  device: number;
  file?: string;
  line?: number;
  calls?: number;
  objects: (Use & { id: number })[];
  advice: Advice[];
  source: { file: string; line: number; text?: string; seconds?: number }[];
  assembly: { offset: number; text: string; executions?: number; seconds?: number }[];
}

export interface Row extends Work {
  kernel: number;
}

export interface DataObject extends Use {
  id: number;
  name: string;
  kind: string;
  size?: number;
  file?: string;
  line?: number;
  kernels: (Use & { kernel: number })[];
}

export interface Roof {
  name: string;
  kind: string;
  precision?: string;
  level?: Level;
  threads?: number;
  value: number;
}

export interface Device {
  name: string;
  kind: string;
  allowed_cpus?: number;
  units?: number;
  clock?: number;
  caches: { level: Level; size: number; ways: number }[];
  roofs: Roof[];
  other_roofs: Roof[];
  latencies: { level: Level; seconds: number }[];
  links: { from: number; to: number; bandwidth: number; latency_seconds: number }[];
}

export interface Caller {
  id: number;
  parent?: number;
  label: string;
  kernel?: number;
  line?: number;
  device: number;
  self_seconds?: number;
}

// One list for each figure, with an entry for each window; 0 stands for unknown.
export type Windows = Record<
  "thread" | "start" | "end" | "phase" | "kernel" | "busy" | "rate" | "intensity" | "latency",
  number[]
> & { level: Level };

export interface Phase extends Work {
  phase: number;
  visits: number;
  imbalance: number;
  kernels: { kernel: number; share: number }[];
}

export interface Saturation {
  kernel: string;
  parameters: Record<string, string>;
  launch_seconds?: number;
  saturation_bytes?: number;
  cache_bytes?: number;
  dram_bandwidth?: number;
  saturated: boolean;
  strong_scaling: { devices: number; efficiency: number }[];
  runs: {
    kernel: number;
    bytes: number;
    seconds: number;
    fitted_seconds: number;
    best_shape?: string;
    regime: string;
  }[];
}

export interface Scaling {
  kernel: string;
  parameters: Record<string, string>;
  runs: { kernel: number; workers: number; efficiency_loss: number }[];
  resources: { name: string; significance: number; counters: { name: string; weight: number }[] }[];
  why_none?: string;
}

export type Cell = string | number | undefined;

export interface Recipe {
  title: string;
  items: {
    title: string;
    kind: string;
    log?: boolean;
    columns: string[];
    rows: Record<string, Cell>[];
    roofs?: Record<string, Cell>[];
  }[];
}

export interface Profile {
  name: string;
  title: string;
  notes: string;
  run?: { passes: { seconds: number }[] };
  devices: Device[];
  total: Work;
  kernels: Kernel[];
  table: Row[];
  objects: DataObject[];
  fix_first: Advice[];
  callers: Caller[];
  ranks: Rank[];
  windows: Windows;
  phases: Phase[];
  saturation: Saturation[];
  scaling: Scaling[];
  recipes: Recipe[];
  warnings: { id: string; text: string }[];
}

export interface Side extends Work {
  kernel?: number;
  speedup?: number;
  factors: Record<string, number>;
  sentence?: string;
  watts?: number;
  joules?: number;
  flops_per_joule?: number;
}

export interface Match {
  name: string;
  profiles: (Side | null)[];
}

export interface Page {
  profiles: Profile[];
  comparison?: { total: Match; kernels: Match[] };
}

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

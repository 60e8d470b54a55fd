// The columns and shares that tables of work have in common.
import { kernelOf, type Profile, type Work } from "../data";
import { billions, percent, times } from "../format";
import { Bar, type Column, figure, text } from "./table";

// Of the time of the kernel's own device.
export function shareOfTime(profile: Profile): (kernel: number, work: Work) => number | undefined {
  const wholes = new Map<number | undefined, number>();
  for (const row of profile.table) {
    const device = kernelOf(profile, row.kernel)?.device;
    wholes.set(device, (wholes.get(device) ?? 0) + (row.seconds ?? 0));
  }
  return (kernel, work) => {
    const whole = wholes.get(kernelOf(profile, kernel)?.device);
    return work.seconds === undefined || !whole ? undefined : work.seconds / whole;
  };
}

export function workColumns<Item extends Work>(share: (item: Item) => number | undefined): Column<Item>[] {
  return [
    figure("Time", share, (value) => <Bar share={value}>{percent(value)}</Bar>),
    figure("GFLOP/s", (work) => (work.roofs && !work.roofs.precision ? undefined : work.flops_per_second), billions),
    text(
      "Bound",
      (work) => work.bound,
      (work) => `${work.bound ?? "–"}${work.at_roof ? " ✓" : ""}`,
    ),
    figure("As built", (work) => work.mix_headroom, times),
    figure("At peak", (work) => work.headroom, times),
  ];
}

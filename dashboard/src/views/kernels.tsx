// The tree of functions, loops and regions.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { type Kernel, levels, lineage } from "../data";
import { bytes, count, cut, percent, seconds } from "../format";
import { Missing } from "../parts/card";
import { figure, Table, text } from "../parts/table";
import { shareOfTime, workColumns } from "../parts/work";
import { relevance, type ViewProps } from "../selection";

export function KernelsView({ profile, selection, select }: ViewProps): JSX.Element {
  const [search, setSearch] = useState("");
  const [opened, setOpened] = useState(new Map<number, boolean>());
  const children = useMemo(() => Map.groupBy(profile.kernels, (kernel) => kernel.parent), [profile]);
  if (profile.kernels.length === 0) return <Missing what="kernels" command="rafter record -- PROGRAM" />;
  const share = shareOfTime(profile);
  const isRelevant = relevance(profile, selection);
  const matches = search
    ? profile.kernels.filter((kernel) =>
        `${kernel.name} ${kernel.label} ${kernel.file ?? ""}`.toLowerCase().includes(search.toLowerCase()),
      )
    : [];
  const found = new Set(matches.flatMap((kernel) => lineage(profile, kernel.id).map(({ id }) => id)));
  const aroundSelected = lineage(profile, selection.kernel).slice(1);
  const isOpen = (kernel: Kernel): boolean =>
    search !== "" ||
    (opened.get(kernel.id) ?? (aroundSelected.includes(kernel) || (share(kernel.id, kernel) ?? 0) > 0.15));
  const rows = (
    order = (one: Kernel, other: Kernel) => (other.seconds ?? 0) - (one.seconds ?? 0),
    parent?: number,
  ): Kernel[] =>
    (children.get(parent) ?? [])
      .filter((kernel) => !search || found.has(kernel.id))
      .sort(order)
      .flatMap((kernel) => (isOpen(kernel) ? [kernel, ...rows(order, kernel.id)] : [kernel]));
  const name = (kernel: Kernel): JSX.Element => (
    <span style={{ paddingLeft: `${10 * (lineage(profile, kernel.id).length - 1)}px` }} title={kernel.name}>
      <button
        class="twist"
        disabled={!children.has(kernel.id)}
        aria-expanded={isOpen(kernel)}
        aria-label="Open or close"
        onClick={(event) => {
          event.stopPropagation();
          setOpened(new Map(opened).set(kernel.id, !isOpen(kernel)));
        }}
      />
      {cut(kernel.label, 36)}
    </span>
  );
  const withMethod = (value: string, method: string | undefined): JSX.Element => <span title={method}>{value}</span>;
  return (
    <Table<Kernel>
      title="Kernels, each with those under it"
      wide
      items={rows}
      onPick={(kernel) => select({ kernel: kernel.id })}
      classOf={(kernel) =>
        kernel.id === selection.kernel ? "chosen" : selection.kernel !== undefined || isRelevant(kernel.id) ? "" : "dim"
      }
      tools={
        <input
          type="search"
          placeholder="Search"
          aria-label="Search"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      }
      columns={[
        text("Kernel", (kernel) => kernel.name, name),
        text("Kind", (kernel) => kernel.kind),
        figure(
          "Seconds",
          (kernel) => kernel.seconds,
          (value, kernel) => withMethod(seconds(value), kernel.method.seconds),
        ),
        ...workColumns((kernel: Kernel) => share(kernel.id, kernel)),
        figure("Vectorised", (kernel) => kernel.vectorised, percent),
        figure("Calls", (kernel) => kernel.calls, count),
        ...levels
          .filter((level) => profile.table.some((row) => level in row.bytes))
          .map((level) =>
            figure(
              level,
              (kernel: Kernel) => kernel.bytes[level],
              (value, kernel) => withMethod(bytes(value), kernel.method[level]),
            ),
          ),
        text("Method", (kernel) =>
          [...new Set([kernel.method.seconds, kernel.method.flops, kernel.method.DRAM].filter(Boolean))].join(", "),
        ),
      ]}
    />
  );
}

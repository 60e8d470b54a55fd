// The tree of functions, loops and regions.
import type { ComponentChildren, JSX } from "preact";

import { listIn, toggled } from "../address";
import { useView, type View } from "../context";
import { childrenIn, type Kernel, levels, lineage, type Profile, rowHolding, treeOf } from "../data";
import { bytes, count, cut, error, type Format, percent, seconds } from "../format";
import { Missing } from "../parts/card";
import { bar, type Column, figure, onlySaved, type Order, Table, text } from "../parts/table";
import { identityColumns, verdictColumns, wholesOf } from "../parts/work";
import { ofWhole } from "../selection";

interface Tree {
  isOpen: (kernel: Kernel) => boolean;
  rows: (order: Order<Kernel> | undefined, isSaved: boolean) => Kernel[];
}

// By name, or by a line as advice prints it. A line that is listed finds its kernel too.
function matchesOf(profile: Profile, search: string): Kernel[] {
  const sought = search.trim().toLowerCase();
  return profile.kernels.filter(
    (kernel) =>
      `${kernel.name} ${kernel.label} ${kernel.file ?? ""}:${kernel.line ?? ""}`.toLowerCase().includes(sought) ||
      (/:\d+$/.test(sought) &&
        kernel.source.some(({ file, line }) => `${file}:${line}`.toLowerCase().endsWith(sought))),
  );
}

// The address lists the kernels that the user has opened or closed against the rule.
function treeFor({ profile, address, selection }: View): Tree {
  const children = childrenIn(profile);
  const above = (kernels: Kernel[]): Kernel[] => kernels.flatMap((kernel) => lineage(profile, kernel.parent));
  const matches = address.search ? matchesOf(profile, address.search) : undefined;
  const chosen = selection.subject ? [selection.subject.kernel] : [];
  const [found, leadsToMatch, leadsToChosen] = [
    new Set(matches),
    new Set(above(matches ?? [])),
    new Set(above(chosen)),
  ];
  const flipped = new Set(listIn(address.open).map(Number));
  const isOpen = (kernel: Kernel): boolean =>
    leadsToChosen.has(kernel) ||
    flipped.has(kernel.id) !== (matches ? leadsToMatch.has(kernel) : (kernel.share ?? 0) > 0.15);
  const isWanted = (kernel: Kernel): boolean =>
    !matches ||
    leadsToMatch.has(kernel) ||
    leadsToChosen.has(kernel) ||
    chosen.includes(kernel) ||
    lineage(profile, kernel.id).some((each) => found.has(each));
  const rows: Tree["rows"] = (order = (one, other) => (other.seconds ?? 0) - (one.seconds ?? 0), isSaved) => {
    const under = (parent?: number): Kernel[] =>
      (children.get(parent) ?? [])
        .filter(isWanted)
        .sort(order)
        .flatMap((kernel) => (isSaved || isOpen(kernel) ? [kernel, ...under(kernel.id)] : [kernel]));
    return under();
  };
  return { isOpen, rows };
}

function Name({ kernel, isOpen }: { kernel: Kernel; isOpen: boolean }): JSX.Element {
  const { profile, address, go } = useView();
  return (
    <span style={{ paddingLeft: `${10 * (lineage(profile, kernel.id).length - 1)}px` }} title={kernel.name}>
      <button
        class="twist"
        disabled={!childrenIn(profile).has(kernel.id)}
        aria-expanded={isOpen}
        aria-label="Open or close"
        onClick={(event) => {
          event.stopPropagation();
          go({ open: toggled(address.open, String(kernel.id)) }, true);
        }}
      />
      {cut(kernel.label, 36)}
    </span>
  );
}

// An estimate of nothing has no error that a percentage could state.
const withError = (shown: string, value?: number, share?: number): ComponentChildren =>
  value === 0 && share ? `≈ ${shown}` : [shown, " ", <small key="error">{error(share)}</small>];

// A figure with its error beside it, and its method under the pointer.
function measured(
  name: string,
  format: Format,
  of: (kernel: Kernel) => [value?: number, error?: number, method?: string],
): Column<Kernel>[] {
  return [
    figure(
      name,
      (kernel) => of(kernel)[0],
      format,
      (shown, kernel) => <span title={of(kernel)[2]}>{withError(shown, of(kernel)[0], of(kernel)[1])}</span>,
    ),
    onlySaved(figure(`${name} error`, (kernel: Kernel) => of(kernel)[1], percent)),
  ];
}

export function KernelsView(): JSX.Element {
  const view = useView();
  const { profile, address, selection, go } = view;
  if (profile.kernels.length === 0) return <Missing what="kernels" command="rafter record -- PROGRAM" />;
  const { isOpen, rows } = treeFor(view);
  const search = (
    <input
      type="search"
      placeholder="A name, or FILE:LINE"
      aria-label="Search"
      value={address.search ?? ""}
      onInput={(event) => go({ search: event.currentTarget.value, open: undefined }, true)}
    />
  );
  return (
    <Table<Kernel>
      name="kernels"
      title={`Kernels, each with those under it${wholesOf(view)}`}
      wide
      items={rows}
      ifEmpty={`No kernel has the name or the line “${address.search ?? ""}”.`}
      onPick={(kernel) => go(ofWhole(kernel.id))}
      isChosen={(kernel) => kernel === selection.subject?.kernel}
      isLit={({ id }) => Boolean(selection.subject) || !rowHolding(profile, id) || selection.isLit(treeOf(profile, id))}
      tools={search}
      columns={[
        text(
          "Kernel",
          (kernel) => kernel.label,
          (kernel) => <Name kernel={kernel} isOpen={isOpen(kernel)} />,
        ),
        text("Kind", (kernel) => kernel.kind),
        ...measured("Seconds", seconds, (kernel) => [kernel.seconds, kernel.seconds_error, kernel.method.seconds]),
        bar("Time", (kernel) => kernel.share),
        ...verdictColumns(view),
        figure("Vectorised", (kernel) => kernel.vectorised, percent),
        figure("Calls", (kernel) => kernel.calls, count),
        ...levels
          .filter((level) => profile.table.some((row) => level in row.bytes))
          .flatMap((level) =>
            measured(level, bytes, (kernel) => [kernel.bytes[level], kernel.bytes_error[level], kernel.method[level]]),
          ),
        ...["seconds", "flops", "L1", "DRAM"].map((name) =>
          onlySaved(text(`Method of ${name}`, (kernel: Kernel) => kernel.method[name])),
        ),
        ...identityColumns((kernel: Kernel) => kernel),
      ]}
    />
  );
}

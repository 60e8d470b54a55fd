// What tables and charts of kernels have in common.
import type { JSX } from "preact";

import { useView, type View } from "../context";
import { isBesideHost, type Kernel, kernelOf, type Placed, type Row } from "../data";
import { billions, cut, times } from "../format";
import { ofRow, rowOf } from "../selection";
import { accountColumn } from "./account";
import type { Subjects } from "./marks";
import { type Column, figure, onlySaved, Table, text } from "./table";

// What tells two rows of one name apart in a saved table.
export function identityColumns<Item>(kernel: (item: Item) => Kernel | undefined): Column<Item>[] {
  const members = { Id: "id", Parent: "parent", File: "file", Line: "line", "Full name": "name" } as const;
  return Object.entries(members).map(([name, member]) => onlySaved(text(name, (item: Item) => kernel(item)?.[member])));
}

export const rateColumn = <Item extends Placed>(): Column<Item> =>
  figure("GFLOP/s", (work) => (work.precision ? work.flops_per_second : undefined), billions);

export function verdictColumns<Item extends Placed>({ profile }: View): Column<Item>[] {
  return [
    rateColumn(),
    text(
      "Bound",
      (work) => work.bound,
      (work) => `${work.bound ?? "–"}${work.at_roof ? " ✓" : ""}`,
    ),
    figure("As built", (work) => work.mix_headroom, times),
    figure("At peak", (work) => work.headroom, times),
    ...(profile.table.some((row) => row.causes) ? [accountColumn<Item>()] : []),
  ];
}

// To end the title of a table with shares of time.
export const wholesOf = ({ profile }: View): string =>
  profile.table.some((row) => isBesideHost(profile, row.kernel)) ? "; each device's times make 100%" : "";

// For a chart whose series stand for rows.
export function rowSubjects({ profile, selection, go }: View): Subjects {
  const chosen = selection.subject?.kernel.id;
  return {
    isLit: (id) => id === chosen || selection.isLit(rowOf(profile, id)?.members ?? [id]),
    pick: (id) => go(ofRow(id === chosen ? undefined : id)),
  };
}

interface Props {
  name: string;
  title: string;
  items: Row[];
  columns: Column<Row>[];
  rows?: number;
  wide?: boolean;
}

// Rows of the report's table. What is selected comes last if it is not one of them.
export function RowTable({ items, columns, ...table }: Props): JSX.Element {
  const { profile, selection, go } = useView();
  const { subject } = selection;
  const chosen = subject && (subject.row ?? { ...subject.kernel, kernel: subject.kernel.id, members: [] });
  const nameOf = (row: Row): string => {
    const kernel = kernelOf(profile, row.kernel);
    return `${isBesideHost(profile, row.kernel) ? "GPU: " : ""}${row === chosen ? subject?.name : kernel?.label}`;
  };
  return (
    <Table<Row>
      {...table}
      items={chosen && !items.includes(chosen) ? [...items, chosen] : items}
      columns={[
        text("Kernel", nameOf, (row) => (
          <span title={kernelOf(profile, row.kernel)?.name}>{cut(nameOf(row), 34)}</span>
        )),
        ...columns,
        ...identityColumns((row: Row) => kernelOf(profile, row.kernel)),
      ]}
      isChosen={(row) => row === chosen}
      isLit={(row) => selection.isLit(row.members)}
      onPick={(row) => go(ofRow(row === chosen ? undefined : row.kernel))}
    />
  );
}

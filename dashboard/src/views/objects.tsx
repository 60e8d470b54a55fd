// Objects against kernels.
import type { JSX } from "preact";

import type { Change } from "../address";
import { useView, type View } from "../context";
import type { DataObject, Level, Profile, Use } from "../data";
import { kernelOf, labelOf, levels, nameOf } from "../data";
import { bytes, count, cut, type Format, percent, place, plural } from "../format";
import { Card, Choice, Missing } from "../parts/card";
import { HeatMap } from "../parts/heat";
import { type Column, figure, onlySaved, Table, text } from "../parts/table";
import { identityColumns } from "../parts/work";
import { ofRow, ofWhole } from "../selection";

type Measure = Level | "Stalls" | "Blame";

// A row of the report's table, or a kernel's total, with what it did to each object.
interface User {
  name: string;
  useOf: (object: DataObject) => Use | undefined;
  change: Change;
}

const [mostObjects, mostUsers] = [12, 8];
const allMeasures: Measure[] = [...levels, "Stalls", "Blame"];

const valueOf = (use: Use | undefined, measure: Measure): number | undefined =>
  measure === "Stalls" ? use?.stall_share : measure === "Blame" ? use?.blame_share : use?.bytes[measure];
const formatOf = (measure: Measure): Format => (measure === "Stalls" || measure === "Blame" ? percent : bytes);
const measuresOf = (uses: (Use | undefined)[]): Measure[] =>
  allMeasures.filter((measure) => uses.some((use) => valueOf(use, measure) !== undefined));

const rowAsUser = (profile: Profile, id: number, name = labelOf(profile, id)): User => ({
  name,
  useOf: (object) => object.kernels.find((use) => use.kernel === id),
  change: ofRow(id),
});

// An advice is about several kernels, so its objects have the bytes of the whole program.
function scopeOf({ profile, selection: { subject, advice } }: View): User | undefined {
  if (!subject || advice) return undefined;
  const { kernel, name } = subject;
  if (subject.row) return rowAsUser(profile, kernel.id, name);
  return { name, useOf: ({ id }) => kernel.objects.find((use) => use.id === id), change: ofWhole(kernel.id) };
}

function usersOf(view: View, scope: User | undefined): User[] {
  const { profile, selection } = view;
  const using = new Set(profile.objects.flatMap((object) => object.kernels.map((use) => use.kernel)));
  const isWithin = (id: number): boolean => !scope || (!selection.subject?.row && !!selection.subject?.members.has(id));
  const rows = profile.table.filter(
    (row) => using.has(row.kernel) && isWithin(row.kernel) && selection.isLit(row.members),
  );
  return [...(scope ? [scope] : []), ...rows.map((row) => rowAsUser(profile, row.kernel))];
}

function figureColumns<Item>(profile: Profile, use: (item: Item) => Use | undefined): Column<Item>[] {
  return [
    ...measuresOf(profile.objects).map((each) =>
      figure(each, (item: Item) => valueOf(use(item), each), formatOf(each)),
    ),
    text("Pattern", (item) => (use(item)?.stride_bytes ? `stride ${use(item)?.stride_bytes} B` : use(item)?.pattern)),
  ];
}

function Heat({ objects, users }: { objects: DataObject[]; users: User[] }): JSX.Element {
  const { profile, address, selection, go } = useView();
  const columns = users.slice(0, mostUsers);
  const measures = measuresOf(objects.flatMap((object) => columns.map((user) => user.useOf(object))));
  const isSettled = columns.every((user) =>
    objects.every((each) => !user.useOf(each) || "L3" in (user.useOf(each)?.bytes ?? {})),
  );
  const wishes = [address.measure, "Stalls", isSettled && "L3"];
  const measure =
    wishes.flatMap((wish) => measuresOf(profile.objects).find((each) => each === wish) ?? [])[0] ?? measures[0] ?? "L1";
  const isAsked = (object: DataObject): boolean =>
    object === selection.object || !!selection.advice?.objects.includes(object.id);
  const weight = (object: DataObject): number =>
    isAsked(object) ? 1e30 : columns.reduce((sum, user) => sum + (valueOf(user.useOf(object), measure) ?? 0), 0);
  const shown = objects.toSorted((one, other) => weight(other) - weight(one)).slice(0, mostObjects);
  const left = [plural(objects.length - shown.length, "object"), plural(users.length - columns.length, "kernel")];
  const cell = (row: number, column: number): { figure: number | undefined } | undefined => {
    const use = shown[row] && columns[column]?.useOf(shown[row]);
    return use && { figure: valueOf(use, measure) };
  };
  return (
    <HeatMap
      title={`Objects against kernels: ${formatOf(measure) === bytes ? `bytes at ${measure}` : measure.toLowerCase()}`}
      wide
      rows={shown.map((object) => nameOf(profile, object))}
      columns={columns.map((user) => user.name)}
      format={formatOf(measure)}
      cell={cell}
      chosenRow={shown.findIndex((object) => object === selection.object)}
      onPick={(row, column) => go({ ...columns[column]?.change, object: shown[row]?.id })}
      remark={
        left.some((part) => !part.startsWith("0")) ? `Left out: ${left.join(" and ")}; see the tables` : undefined
      }
      tools={
        <Choice
          label="Measure"
          value={measure}
          onChange={(chosen) => go({ measure: chosen })}
          options={measuresOf(profile.objects).map((each) => [each, each])}
        />
      }
    />
  );
}

function Users({ object }: { object: DataObject }): JSX.Element {
  const { profile, selection, go } = useView();
  type Part = DataObject["kernels"][number];
  return (
    <Table<Part>
      name="users"
      title={`Kernels that use ${nameOf(profile, object)}`}
      wide
      items={object.kernels}
      rows={12}
      isChosen={(use) => use.kernel === selection.subject?.row?.kernel}
      onPick={(use) => go(ofRow(use.kernel))}
      columns={[
        text("Kernel", (use) => labelOf(profile, use.kernel)),
        ...figureColumns(profile, (use: Part) => use),
        ...identityColumns((use: Part) => kernelOf(profile, use.kernel)),
      ]}
    />
  );
}

export function ObjectsView(): JSX.Element {
  const view = useView();
  const { profile, selection, go } = view;
  if (profile.objects.length === 0) return <Missing what="data objects" command="rafter record -- PROGRAM" />;
  const scope = scopeOf(view);
  const users = usersOf(view, scope);
  const ids = new Set(users.map((user) => user.change.kernel));
  const isUsed = (object: DataObject): boolean =>
    scope ? Boolean(scope.useOf(object)) : object.kernels.some((use) => ids.has(use.kernel));
  const objects = profile.objects.filter((object) => isUsed(object) || object === selection.object);
  const named = (object: DataObject): boolean => selection.advice?.objects.includes(object.id) ?? false;
  if (objects.length === 0)
    return <Card title={`No access to an object was seen in ${scope?.name ?? "what is selected"}`} wide />;
  return (
    <>
      {users.length > 0 && <Heat objects={objects} users={users} />}
      {selection.object && <Users object={selection.object} />}
      <Table<DataObject>
        name="objects"
        title={`Objects, with their bytes in ${scope?.name ?? "the whole program"}`}
        wide
        items={objects}
        rows={30}
        isChosen={(object) => object === selection.object || named(object)}
        onPick={(object) => go({ object: object === selection.object ? undefined : object.id })}
        columns={[
          text(
            "Object",
            (object) => object.name,
            (object) => cut(nameOf(profile, object), 40),
          ),
          text("Kind", (object) => object.kind),
          text("Line", place),
          figure("Size", (object) => object.size, bytes),
          figure("Blocks", (object) => object.allocations, count),
          ...figureColumns(profile, (object: DataObject) => (scope ? scope.useOf(object) : object)),
          onlySaved(text("Id", (object) => object.id)),
        ]}
      />
    </>
  );
}

// Objects against kernels.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { type DataObject, labelOf, type Level, levels } from "../data";
import { bytes, cut, percent, place } from "../format";
import { Choice, Missing } from "../parts/card";
import { HeatMap } from "../parts/heat";
import { figure, Table, text } from "../parts/table";
import { relevance, type ViewProps } from "../selection";

type Measure = Level | "Stalls" | "Blame";
type Use = Omit<DataObject["kernels"][number], "kernel">;

const valueOf = (use: Use | undefined, measure: Measure): number | undefined =>
  measure === "Stalls" ? use?.stall_share : measure === "Blame" ? use?.blame_share : use?.bytes[measure];
const formatOf = (measure: Measure): typeof bytes => (measure === "Stalls" || measure === "Blame" ? percent : bytes);

export function ObjectsView({ profile, selection, select }: ViewProps): JSX.Element {
  const measures = ([...levels, "Stalls", "Blame"] as const).filter((measure) =>
    profile.objects.some((object) => valueOf(object, measure) !== undefined),
  );
  const [measure, setMeasure] = useState<Measure>(
    measures.includes("Stalls") ? "Stalls" : measures.includes("L3") ? "L3" : "L1",
  );
  if (profile.objects.length === 0) return <Missing what="data objects" command="rafter record -- PROGRAM" />;
  const isRelevant = relevance(profile, { ...selection, object: undefined });
  const hot = profile.table
    .map((row) => row.kernel)
    .filter((kernel) => profile.objects.some((object) => object.kernels.some((use) => use.kernel === kernel)))
    .filter(isRelevant)
    .slice(0, 8);
  const weight = (object: DataObject): number =>
    object.kernels.reduce((sum, use) => sum + (hot.includes(use.kernel) ? (valueOf(use, measure) ?? 0) : 0), 0);
  const used = profile.objects.filter((object) => object.kernels.some((use) => isRelevant(use.kernel)));
  const shown = used.toSorted((one, other) => weight(other) - weight(one)).slice(0, 12);
  return (
    <>
      <HeatMap
        title="Objects against kernels"
        rows={shown.map((object) => object.name)}
        columns={hot.map((kernel) => labelOf(profile, kernel))}
        format={formatOf(measure)}
        value={(row, column) =>
          valueOf(
            shown[row]?.kernels.find((use) => use.kernel === hot[column]),
            measure,
          )
        }
        chosenRow={shown.findIndex((object) => object.id === selection.object)}
        onPick={(row, column) => select({ object: shown[row]?.id, kernel: hot[column] })}
        tools={
          <Choice
            label="Measure"
            value={measure}
            onChange={setMeasure}
            options={measures.map((each) => [each, each])}
          />
        }
        wide
      />
      <Table<DataObject>
        title="Objects"
        wide
        items={used}
        rows={30}
        classOf={(object) => (object.id === selection.object ? "chosen" : "")}
        onPick={(object) => select({ object: object.id === selection.object ? undefined : object.id })}
        columns={[
          text(
            "Object",
            (object) => object.name,
            (object) => cut(object.name, 40),
          ),
          text("Kind", (object) => object.kind),
          text("Line", (object) => place(object.file, object.line)),
          figure("Size", (object) => object.size, bytes),
          ...measures.map((each) => figure(each, (object: DataObject) => valueOf(object, each), formatOf(each))),
          text("Pattern", (object) => (object.stride_bytes ? `stride ${object.stride_bytes} B` : object.pattern)),
        ]}
      />
    </>
  );
}

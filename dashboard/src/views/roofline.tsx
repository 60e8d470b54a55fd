// The first screen: what to fix first, the roofline, and the hot kernels.
import type { JSX } from "preact";

import { type Advice, labelOf, lineage, type Row } from "../data";
import { cut, place, seconds } from "../format";
import { Card, Missing, pressable } from "../parts/card";
import { Roofline } from "../parts/kernels";
import { Table, text } from "../parts/table";
import { shareOfTime, workColumns } from "../parts/work";
import { relevance, type ViewProps } from "../selection";

export function AdviceText({ advice }: { advice: Advice }): JSX.Element {
  return (
    <>
      {`${advice.evidence} ${advice.change}`
        .split("`")
        .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}
    </>
  );
}

function FixFirst({ profile, select }: ViewProps): JSX.Element {
  const atRoof = profile.table
    .slice(0, 3)
    .filter((row) => row.at_roof)
    .map((row) => labelOf(profile, row.kernel));
  return (
    <section class="fixes wide" aria-label="Fix first">
      {profile.fix_first.map((advice, index) => (
        <article key={index} class="card" {...pressable(() => select({ kernel: advice.kernel, view: "source" }))}>
          <header>
            <h2>
              {index === 0 ? "Fix first" : "Then"}: {advice.id}
            </h2>
            <b>saves {seconds(advice.saves_seconds)}</b>
          </header>
          <p>
            <span class="faint">{place(advice.file, advice.line) || labelOf(profile, advice.kernel)}</span>{" "}
            <AdviceText advice={advice} />
          </p>
        </article>
      ))}
      {profile.fix_first.length === 0 && (
        <Card title="Fix first">
          <p>Rafter has no change to suggest.{atRoof.length > 0 && ` Already at the roof: ${atRoof.join(", ")}.`}</p>
        </Card>
      )}
    </section>
  );
}

export function RooflineView(props: ViewProps): JSX.Element {
  const { profile, selection, select } = props;
  if (profile.table.length === 0) return <Missing what="kernels" command="rafter record -- PROGRAM" />;
  const share = shareOfTime(profile);
  const isRelevant = relevance(profile, selection);
  const own = lineage(profile, selection.kernel).find((kernel) =>
    profile.table.some((row) => row.kernel === kernel.id),
  )?.id;
  return (
    <>
      <FixFirst {...props} />
      <Roofline {...props} height={Math.max(380, innerHeight - 285)} />
      <Table<Row>
        title="Hot kernels"
        items={profile.table.filter((row) => row.seconds !== 0 || row.kernel === own)}
        rows={Math.max(12, Math.floor((innerHeight - 345) / 26))}
        columns={[
          text(
            "Kernel",
            (row) => labelOf(profile, row.kernel),
            (row) => cut(labelOf(profile, row.kernel), 36),
          ),
          ...workColumns((row: Row) => share(row.kernel, row)),
        ]}
        classOf={(row) => (row.kernel === own ? "chosen" : isRelevant(row.kernel) ? "" : "dim")}
        onPick={(row) => select({ kernel: row.kernel === selection.kernel ? undefined : row.kernel })}
      />
    </>
  );
}

// How the time is spread over the ranks of an MPI job.
import type { JSX } from "preact";

import { useView } from "../context";
import type { Rank } from "../data";
import { billions, blue, orange, seconds } from "../format";
import { Missing } from "../parts/card";
import { Figure } from "../parts/figure";
import { bar, figure, Table, text } from "../parts/table";
import { RowTable } from "../parts/work";

// Each rank's bar is its seconds at work, and on top of those its seconds in MPI.
function Bars({ title, ranks }: { title: string; ranks: Rank[] }): JSX.Element {
  const [left, top, bottom] = [60, 12, 200];
  const most = Math.max(...ranks.map((rank) => (rank.seconds ?? 0) + (rank.mpi_seconds ?? 0)), 1e-9);
  const heightOf = (time = 0): number => ((bottom - top) * time) / most;
  const draw = (width: number): JSX.Element => {
    const step = Math.min((width - left - 10) / ranks.length, 120);
    const thickness = step > 4 ? 0.8 * step : step;
    return (
      <>
        {[0, most / 2, most].map((time) => (
          <text key={time} x={left - 8} y={bottom - heightOf(time) + 4} text-anchor="end">
            {seconds(time)}
          </text>
        ))}
        {ranks.map(({ rank, host, seconds: working, mpi_seconds: waiting }, index) => (
          <g key={rank} data-rank={rank} transform={`translate(${left + index * step},0)`}>
            <title>{`Rank ${rank} on ${host}: ${seconds(working)}`}</title>
            <rect width={thickness} y={bottom - heightOf(working)} height={heightOf(working)} fill={blue} />
            <rect
              width={thickness}
              y={bottom - heightOf(working) - heightOf(waiting)}
              height={heightOf(waiting)}
              fill={orange}
            />
            {index % Math.ceil(40 / step) === 0 && (
              <text x={thickness / 2} y={bottom + 16} text-anchor="middle">
                {rank}
              </text>
            )}
          </g>
        ))}
      </>
    );
  };
  const legend = [
    { label: "working", colour: blue },
    { label: "in MPI", colour: orange },
  ];
  return <Figure title={title} height={bottom + 22} draw={draw} legend={legend} wide />;
}

export function RanksView(): JSX.Element {
  const { profile, selection } = useView();
  if (profile.ranks.length === 0) return <Missing what="MPI ranks" command="rafter record -- mpirun -n 4 PROGRAM" />;
  const { subject } = selection;
  const each = subject?.work.ranks?.each_seconds;
  const ranks = each && profile.ranks.map(({ rank, host }, index) => ({ rank, host, seconds: each[index] }));
  return (
    <>
      {subject && !each && (
        <p class="card wide" role="note">
          Only the longest rows keep each rank's time, so the bars are not those of {subject.name}.
        </p>
      )}
      <Bars title={`${each ? subject.name : "The whole program"} by rank`} ranks={ranks ?? profile.ranks} />
      <RowTable
        name="spread"
        title="Kernels over ranks"
        items={profile.table}
        rows={12}
        columns={[
          figure("Min", (row) => row.ranks?.seconds?.min, seconds),
          figure("Mean", (row) => row.ranks?.seconds?.mean, seconds),
          figure("Max", (row) => row.ranks?.seconds?.max, seconds),
          bar("Imbalance", (row) => row.ranks?.imbalance),
          { name: "Slowest rank", value: (row) => row.ranks?.seconds?.max_rank },
        ]}
      />
      <Table<Rank>
        name="ranks"
        title="Ranks"
        items={profile.ranks}
        rows={12}
        columns={[
          { name: "Rank", value: (rank) => rank.rank },
          text("Host", (rank) => rank.host),
          figure("Working", (rank) => rank.seconds, seconds),
          figure("In MPI", (rank) => rank.mpi_seconds, seconds),
          figure("GFLOP", (rank) => rank.flops, billions),
        ]}
      />
    </>
  );
}

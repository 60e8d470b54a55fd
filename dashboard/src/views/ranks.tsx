// How the time is spread over the ranks of an MPI job.
import type { JSX } from "preact";

import { labelOf, type Rank, type Row } from "../data";
import { billions, cut, percent, seconds } from "../format";
import { Figure, Legend, Missing } from "../parts/card";
import { Bar, figure, Table, text } from "../parts/table";
import type { ViewProps } from "../selection";

const [atWork, inMpi] = ["#0072b2", "#e69f00"];

// Each rank's bar is its seconds at work, and on top of those its seconds in MPI.
function Bars({ title, ranks }: { title: string; ranks: Rank[] }): JSX.Element {
  const [left, top, bottom] = [60, 12, 200];
  const most = Math.max(...ranks.map((rank) => (rank.seconds ?? 0) + (rank.mpi_seconds ?? 0)), 1e-9);
  const heightOf = (time = 0): number => ((bottom - top) * time) / most;
  const draw = (width: number): JSX.Element => {
    const step = Math.min((width - left - 10) / ranks.length, 120);
    const bar = step > 4 ? 0.8 * step : step;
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
            <rect width={bar} y={bottom - heightOf(working)} height={heightOf(working)} fill={atWork} />
            <rect
              width={bar}
              y={bottom - heightOf(working) - heightOf(waiting)}
              height={heightOf(waiting)}
              fill={inMpi}
            />
            {index % Math.ceil(40 / step) === 0 && (
              <text x={bar / 2} y={bottom + 16} text-anchor="middle">
                {rank}
              </text>
            )}
          </g>
        ))}
      </>
    );
  };
  return (
    <Figure title={title} height={bottom + 22} draw={draw} wide>
      <Legend
        entries={[
          [atWork, "working"],
          [inMpi, "in MPI"],
        ]}
      />
    </Figure>
  );
}

export function RanksView({ profile, selection, select }: ViewProps): JSX.Element {
  if (profile.ranks.length === 0) return <Missing what="MPI ranks" command="rafter record -- mpirun -n 4 PROGRAM" />;
  const chosen = profile.table.find((row) => row.kernel === selection.kernel);
  const each = chosen?.ranks?.each_seconds;
  return (
    <>
      <Bars
        title={`${chosen && each ? labelOf(profile, chosen.kernel) : "Time"} by rank`}
        ranks={
          each ? profile.ranks.map(({ rank, host }, index) => ({ rank, host, seconds: each[index] })) : profile.ranks
        }
      />
      <Table<Row>
        title="Kernels over ranks"
        items={profile.table.filter((row) => row.ranks?.seconds?.max !== 0)}
        rows={12}
        classOf={(row) => (row === chosen ? "chosen" : "")}
        onPick={(row) => select({ kernel: row === chosen ? undefined : row.kernel })}
        columns={[
          text(
            "Kernel",
            (row) => labelOf(profile, row.kernel),
            (row) => cut(labelOf(profile, row.kernel), 36),
          ),
          figure("Min", (row) => row.ranks?.seconds?.min, seconds),
          figure("Mean", (row) => row.ranks?.seconds?.mean, seconds),
          figure("Max", (row) => row.ranks?.seconds?.max, seconds),
          figure(
            "Imbalance",
            (row) => row.ranks?.imbalance,
            (share) => <Bar share={share}>{percent(share)}</Bar>,
          ),
          { name: "Slowest rank", value: (row) => row.ranks?.seconds?.max_rank },
        ]}
      />
      <Table<Rank>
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

// One piece of advice.
import type { ComponentChildren, JSX } from "preact";

import { useView } from "../context";
import type { Advice } from "../data";
import { seconds } from "../format";
import { nothing } from "../selection";
import { pressable } from "./card";

interface Props {
  advice: Advice;
  lead?: string;
  children?: ComponentChildren;
}

// One with no children leads to its source.
export function AdviceCard({ advice, lead = "", children }: Props): JSX.Element {
  const { profile, go } = useView();
  const open = (): void => go({ ...nothing, advice: profile.advice.indexOf(advice) + 1, view: "source" });
  return (
    <article class="card advice" {...(!children && pressable(open))}>
      <header>
        <h2>
          {lead}
          {advice.id}
        </h2>
        <b title="modelled">saves {seconds(advice.saves_seconds)}</b>
      </header>
      <p>
        <span class="faint">{advice.place}</span>{" "}
        {advice.text.split("`").map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}
      </p>
      {children}
    </article>
  );
}

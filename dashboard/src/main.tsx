// The page's frame: its tabs, what is selected, warnings and help.
import "./style.css";

import { type JSX, render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

import { labelOf, type Page, type Profile } from "./data";
import { cut, seconds } from "./format";
import { Choice } from "./parts/card";
import { type Selection, useSelection, type ViewProps } from "./selection";
import { terms } from "./terms";
import { CompareView } from "./views/compare";
import { KernelsView } from "./views/kernels";
import { LatencyView } from "./views/latency";
import { MachineView } from "./views/machine";
import { ObjectsView } from "./views/objects";
import { RanksView } from "./views/ranks";
import { RecipesView } from "./views/recipes";
import { ResourcesView } from "./views/resources";
import { RooflineView } from "./views/roofline";
import { SizesView } from "./views/sizes";
import { SourceView } from "./views/source";
import { StacksView } from "./views/stacks";
import { TimelineView } from "./views/timeline";

const views: [id: string, name: string, view: (props: ViewProps) => JSX.Element][] = [
  ["roofline", "Roofline", RooflineView],
  ["kernels", "Kernels", KernelsView],
  ["source", "Source", SourceView],
  ["timeline", "Timeline", TimelineView],
  ["latency", "Latency", LatencyView],
  ["data", "Data", ObjectsView],
  ["stacks", "Call stacks", StacksView],
  ["ranks", "Ranks", RanksView],
  ["sizes", "Sizes", SizesView],
  ["resources", "Resources", ResourcesView],
  ["compare", "Compare", CompareView],
  ["recipes", "Recipes", RecipesView],
  ["machine", "Machine", MachineView],
];
const nothing = { kernel: undefined, object: undefined, thread: undefined, from: undefined, to: undefined };

function chipsOf(profile: Profile, { kernel, object, thread, from, to }: Selection): [string, Partial<Selection>][] {
  const chips: [string, Partial<Selection>][] = [];
  if (kernel !== undefined) chips.push([labelOf(profile, kernel), { kernel: undefined }]);
  if (object !== undefined)
    chips.push([profile.objects.find(({ id }) => id === object)?.name ?? "", { object: undefined }]);
  if (thread !== undefined) chips.push([`thread ${thread}`, { thread: undefined }]);
  if (from !== undefined) chips.push([`${seconds(from)} to ${seconds(to)}`, { from: undefined, to: undefined }]);
  return chips;
}

function App({ page, first }: { page: Page; first: Profile }): JSX.Element {
  const [selection, select] = useSelection();
  const [isDark, setDark] = useState(matchMedia("(prefers-color-scheme: dark)").matches);
  const profile = page.profiles[selection.profile ?? 0] ?? first;
  const [current, , View] = views.find(([id]) => id === selection.view) ?? ["roofline", "", RooflineView];
  const elapsed = profile.run?.passes[0]?.seconds ?? profile.total.seconds;
  document.documentElement.className = isDark ? "dark" : "";
  document.title = `${profile.title} – Rafter`;
  useLayoutEffect(() => addEventListener("keydown", (event) => event.key === "Escape" && select(nothing)), []);
  return (
    <>
      <header class="top">
        <b>Rafter</b>
        <h1>{profile.title}</h1>
        <span class="faint">
          {[elapsed && seconds(elapsed), ...profile.devices.map((device) => cut(device.name, 44))]
            .filter(Boolean)
            .join(" · ")}
        </span>
        <span class="chips">
          {chipsOf(profile, selection).map(([name, change]) => (
            <button key={name} class="chosen" title="Drop it; Escape drops all" onClick={() => select(change)}>
              {cut(name, 36)} ×
            </button>
          ))}
        </span>
        <Choice
          label="Profile"
          value={page.profiles.indexOf(profile)}
          options={page.profiles.map((each, index) => [index, each.name])}
          onChange={(index) => select({ ...nothing, profile: index })}
        />
        <button onClick={() => setDark(!isDark)}>{isDark ? "Light" : "Dark"}</button>
      </header>
      <nav>
        {views.map(([id, name]) => (
          <button key={id} aria-current={id === current ? "page" : undefined} onClick={() => select({ view: id })}>
            {name}
          </button>
        ))}
      </nav>
      <main>
        <View key={`${current} ${selection.profile ?? 0}`} {...{ page, profile, selection, select }} />
      </main>
      <footer>
        {profile.warnings.map((warning, index) => (
          <p key={index} class="warning">
            <b>{warning.id}</b> {warning.text}
          </p>
        ))}
        <details>
          <summary>{profile.notes} What the terms mean</summary>
          <dl>
            {Object.entries(terms).map(([term, meaning]) => (
              <div key={term}>
                <dt>{term}</dt>
                <dd>{meaning}</dd>
              </div>
            ))}
          </dl>
        </details>
      </footer>
    </>
  );
}

const page = JSON.parse(document.getElementById("data")?.textContent ?? "") as Page;
if (page.profiles[0]) render(<App page={page} first={page.profiles[0]} />, document.body);

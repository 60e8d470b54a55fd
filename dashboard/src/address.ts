// All that the user chose, which lives in the URL's fragment.
import { useLayoutEffect, useState } from "preact/hooks";

export type Address = Partial<Record<string, string>>;
export type Change = Record<string, string | number | undefined>;
// A change that replaces the address is no step for the back button.
export type Go = (change: Change, replace?: boolean) => void;

const read = (): Address => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function useAddress(): [Address, Go] {
  const [address, setAddress] = useState(read);
  useLayoutEffect(() => addEventListener("popstate", () => setAddress(read())), []);
  const go: Go = (change, replace = false) => {
    const entries = Object.entries({ ...read(), ...change }).filter(([, value]) => (value ?? "") !== "");
    const fragment = `#${new URLSearchParams(entries.map(([name, value]) => [name, String(value)])).toString()}`;
    if (fragment !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", fragment);
    setAddress(read());
  };
  return [address, go];
}

export const numberIn = (text: string | undefined): number | undefined =>
  Number.isFinite(Number(text || NaN)) ? Number(text) : undefined;

export const listIn = (text: string | undefined): string[] => text?.split(",") ?? [];

export function toggled(text: string | undefined, item: string): string {
  const items = listIn(text);
  return (items.includes(item) ? items.filter((other) => other !== item) : [...items, item]).join();
}

// What every part of the page may ask for.
import { createContext } from "preact";
import { useContext } from "preact/hooks";

import type { Address, Go } from "./address";
import type { Page, Profile } from "./data";
import type { Selection } from "./selection";

export interface View {
  page: Page;
  profile: Profile;
  address: Address;
  go: Go;
  selection: Selection;
}

export const ViewContext = createContext<View | undefined>(undefined);

export function useView(): View {
  const view = useContext(ViewContext);
  if (!view) throw new Error("a part lies outside the page's frame");
  return view;
}

// One process runs all the tests, so that each profile is recorded once.
import { after } from "node:test";

import { browser } from "./pages.js";
import "./properties.js";
import "./saving.js";
import "./state.js";
import "./views.js";
import "./exports.js";

after(() => browser.close());

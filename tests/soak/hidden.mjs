// Hides and freezes real tabs for MINUTES (10). After five, Chromium runs their timers once a minute.
import { describeHiddenTabs } from "../browser/hidden.mjs";

describeHiddenTabs(Number(process.env.MINUTES ?? 10) * 60);

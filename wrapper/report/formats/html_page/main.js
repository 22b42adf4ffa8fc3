// Starts the page. An action changes the state (state.js), which the address holds (address.js) and the views draw.
import {startControls} from "./controls.js";
import {$} from "./dom.js";
import "./double_click.js";
import {startKernelPage} from "./kernel_page.js";
import {drawOverview} from "./overview.js";
import {pause} from "./slices.js";
import {startTable} from "./table.js";

await drawOverview();
await pause();
startControls();
startTable();
startKernelPage();
$("#loading").remove();

/** The built browser code. This module is bundled into dist/cli, which is beside it. */
export const WEB_ASSETS = new URL('../web/', import.meta.url);

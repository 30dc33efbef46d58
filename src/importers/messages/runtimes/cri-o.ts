import type { Row } from '../table.js';

export const crioRows: readonly Row[] = [];

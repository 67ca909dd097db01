// The views, in the order of their tabs.
import type { View } from '../view';
import { overview } from './overview';

export const views: View[] = [
	overview,
];

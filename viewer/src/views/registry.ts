// The views, in the order of their tabs.
import type { View } from '../view';
import { diff } from './diff';
import { overview } from './overview';
import { timeline } from './timeline';
import { whatif } from './whatif';
import { live } from './live';
import { flame } from './flame';
import { source } from './source';
import { fold } from './fold';
import { parallelism } from './parallelism';
import { locks } from './locks';
import { waits } from './waits';
import { tasks } from './tasks';
import { sharing } from './sharing';
import { jit } from './jit';
import { deps } from './deps';
import { messages } from './messages';
import { scaling } from './scaling';
import { playback } from './playback';
import { landscape } from './landscape';
import { sql } from './sql';

export const views: View[] = [
	diff,
	overview,
	timeline,
	whatif,
	live,
	flame,
	source,
	fold,
	parallelism,
	locks,
	waits,
	tasks,
	sharing,
	jit,
	deps,
	messages,
	scaling,
	playback,
	landscape,
	sql,
];

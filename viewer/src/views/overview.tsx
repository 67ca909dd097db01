import { useAnalysis } from '../data';
import { AnswerTables } from '../parts/answer';
import { Await } from '../parts/controls';
import type { View } from '../view';

function Overview() {
	return <div class="page"><Await loaded={useAnalysis('report')}>{(answer) => <AnswerTables answer={answer} />}</Await></div>;
}

export const overview: View = {
	id: 'overview',
	title: 'Overview',
	summary: 'What holds this program back, and what should I fix first?',
	component: Overview,
	analyses: ['report'],
};

import { type Trace, TraceContext, useData } from '../data';
import { Await } from '../parts/controls';
import { useSetting } from '../state';
import { useThemeVariables } from '../theme';
import type { View } from '../view';

export function App({ views }: { views: View[] }) {
	useThemeVariables();
	const [id, setId] = useSetting('view', views[0].id);
	const view = views.find((each) => each.id === id) ?? views[0];
	return (
		<Await loaded={useData<Trace>('trace')}>
			{(trace) => (
				<TraceContext.Provider value={trace}>
					<nav role="tablist">
						{views.map((each) => <button role="tab" aria-selected={each === view} onClick={() => setId(each.id)}>{each.title}</button>)}
					</nav>
					<main key={view.id} data-view={view.id}><view.component /></main>
				</TraceContext.Provider>
			)}
		</Await>
	);
}

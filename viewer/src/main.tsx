import { render } from 'preact';
import './style.css';
import { App } from './shell/app';
import { withOwnViews } from './shell/own_views';
import { tablesView } from './shell/tables';
import { views } from './views/registry';

void withOwnViews(views).then((all) => render(<App views={[...all, tablesView(all)]} />, document.body));

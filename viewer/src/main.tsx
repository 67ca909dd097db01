import { render } from 'preact';
import './style.css';
import { App } from './shell/app';
import { views } from './views/registry';

render(<App views={views} />, document.body);

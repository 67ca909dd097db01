// The colours of both themes. Each is also a CSS variable of the same name, such as var(--running). The hues follow
// Okabe and Ito's palette for the colour-blind, and states differ in lightness too.
import { useLayoutEffect } from 'preact/hooks';
import { useSetting } from './state';

const light = {
	background: '#ffffff',
	panel: '#f5f6f8',
	line: '#dcdfe5',
	text: '#1b1f27',
	dim: '#5d6675',
	accent: '#0067b0',
	highlight: '#e3effa',
	warning: '#fdf3d7',
	running: '#0072b2',
	runnable: '#f0c930',
	/** On a lock. */
	lock: '#d55e00',
	/** For another thread in any other way. */
	waiting: '#d3d8e0',
	/** For a timer, a disk or a peer that was not recorded. */
	outside: '#7fd3b8',
	unexplained: '#cc79a7',
	critical: '#14171c',
	/** Between MPI ranks. */
	message: '#e69f00',
	/** The selected function. */
	chosen: '#56c4ff',
	/** In a comparison of runs. */
	slower: '#e5392b',
	faster: '#2f7fe0',
};

export type Colours = typeof light;

const dark: Colours = {
	background: '#14171c',
	panel: '#1c2027',
	line: '#323945',
	text: '#e4e7ec',
	dim: '#98a2b3',
	accent: '#6cbcf5',
	highlight: '#1d3349',
	warning: '#3a3115',
	running: '#2f8fd0',
	runnable: '#f0d648',
	lock: '#e8731a',
	waiting: '#3a424f',
	outside: '#1d6e58',
	unexplained: '#cc79a7',
	critical: '#ffffff',
	message: '#ffb000',
	chosen: '#b5e6ff',
	slower: '#e5483b',
	faster: '#3d8bef',
};

export interface Theme extends Colours {
	isDark: boolean;
	/** For things that only need telling apart. */
	series: string[];
	font: string;
}

const series = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#f0e442', '#8a93a3'];
const font = '12px system-ui, sans-serif';
const themes = { light: { ...light, isDark: false, series, font }, dark: { ...dark, isDark: true, series, font } };

export function useTheme(): Theme {
	const [name] = useSetting('theme', matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
	return name === 'dark' ? themes.dark : themes.light;
}

/** Hands the theme to the style sheet. */
export function useThemeVariables() {
	const { isDark } = useTheme();
	useLayoutEffect(() => {
		const { style } = document.documentElement;
		style.colorScheme = isDark ? 'dark' : 'light';
		for (const [name, colour] of Object.entries(isDark ? dark : light)) style.setProperty(`--${name}`, colour);
	}, [isDark]);
}

// None of these, once pale, can be taken for a state.
const regions = ['#7b68d9', '#56b4e9', '#b5835a', '#b05fc4', '#7f9c3a'];

/** The same colour for the same name. */
export function regionColour(name: string): string {
	let hash = 0;
	for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) >>> 0;
	return regions[hash % regions.length];
}

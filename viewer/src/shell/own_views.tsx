// The views given with --view. docs/viewer.md describes what they get.
import { Fragment, h } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { fetchData, pageData, useAnalysis, useData, useTrace } from '../data';
import * as format from '../format';
import { useKeys } from '../keys';
import { Canvas } from '../parts/canvas';
import { Await, Choice, Legend, Tooltip } from '../parts/controls';
import { Table } from '../parts/table';
import { select, useSelection, useSetting } from '../state';
import { useTheme } from '../theme';
import type { View } from '../view';

const toolkit = {
	...{ h, Fragment, useEffect, useMemo, useRef, useState },
	...{ useTrace, useAnalysis, useData, fetchData },
	...{ useSelection, select, useSetting, useKeys, useTheme, format },
	...{ Await, Canvas, Choice, Legend, Table, Tooltip },
};

async function load({ name, source }: { name: string; source: string }): Promise<View> {
	const url = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
	const usual = { id: name, title: name, summary: `Your view, from ${name}` };
	try {
		const module = (await import(url)) as { default?: unknown };
		if (typeof module.default !== 'function') throw new Error('its default export must be a function that returns the view');
		const view = (await module.default(toolkit)) as Partial<View> | undefined;
		if (typeof view?.component !== 'function') throw new Error('the view that it returns has no component');
		return { ...usual, ...view, component: view.component };
	} catch (error) {
		return { ...usual, component: () => <p class="notice" role="alert">Cannot load {name}: {String(error)}</p> };
	} finally {
		URL.revokeObjectURL(url);
	}
}

/** The built-in views and then the user's. One with the id of an earlier view takes its place. */
export async function withOwnViews(views: View[]): Promise<View[]> {
	const all = [...views, ...(await Promise.all(pageData.views.map(load)))];
	return [...new Map(all.map((view) => [view.id, view])).values()];
}

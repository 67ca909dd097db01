import typescript from 'typescript-eslint';

const markup = 'Names from a profiled program must stay text.';

export default typescript.config(typescript.configs.recommended, {
	rules: {
		eqeqeq: 'error',
		'no-eval': 'error',
		'no-restricted-syntax': [
			'error',
			{ selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"]', message: markup },
			{ selector: 'MemberExpression[property.name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]', message: markup },
		],
	},
});

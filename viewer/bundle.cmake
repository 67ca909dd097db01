# The target "viewer" bundles the page into main.js and main.css in VIEWER_ASSETS. The pinned esbuild and Preact go into
# the build folder, so that a build leaves the sources alone and fetches none of the tools that only tests need.
set(VIEWER_ASSETS ${PROJECT_BINARY_DIR}/viewer)
set(viewer ${CMAKE_CURRENT_LIST_DIR})
find_program(NPM npm REQUIRED)

add_custom_command(OUTPUT ${VIEWER_ASSETS}/installed VERBATIM COMMENT "Fetching esbuild and Preact"
	DEPENDS ${viewer}/package-lock.json
	COMMAND ${CMAKE_COMMAND} -E copy ${viewer}/package.json ${viewer}/package-lock.json ${VIEWER_ASSETS}
	COMMAND ${NPM} ci --prefix ${VIEWER_ASSETS} --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
		--loglevel=error
	COMMAND ${CMAKE_COMMAND} -E touch ${VIEWER_ASSETS}/installed)
file(MAKE_DIRECTORY ${VIEWER_ASSETS})

# esbuild's own binary, of which npm installs the one for this machine, works with any version of Node.js or none.
file(GLOB_RECURSE viewer_sources CONFIGURE_DEPENDS ${viewer}/src/*)
add_custom_command(OUTPUT ${VIEWER_ASSETS}/main.js ${VIEWER_ASSETS}/main.css VERBATIM COMMENT "Bundling the viewer"
	DEPENDS ${VIEWER_ASSETS}/installed ${viewer_sources} ${viewer}/tsconfig.json WORKING_DIRECTORY ${VIEWER_ASSETS}
	COMMAND sh -c [[NODE_PATH=node_modules node_modules/@esbuild/*/bin/esbuild "$@"]] esbuild ${viewer}/src/main.tsx
		--bundle --minify --target=es2020 --outdir=. --log-level=warning)
add_custom_target(viewer DEPENDS ${VIEWER_ASSETS}/main.js ${VIEWER_ASSETS}/main.css)

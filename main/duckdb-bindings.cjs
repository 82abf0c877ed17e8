// Takes the place of @duckdb/node-bindings in a SQL runner's bundle. The runner cannot search node_modules,
// so its node names the addon.
process.dlopen(module, process.argv[2]);

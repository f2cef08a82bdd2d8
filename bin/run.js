#!/usr/bin/env node
// Node's pool of threads copies arrays from their files to the device, and its four cannot keep up with the bus. The pool
// starts with the first ES module, so this file is CommonJS.
process.env.UV_THREADPOOL_SIZE ??= '12'
const cli = require('node:url').pathToFileURL(require('node:path').join(__dirname, '../dist/cli.js'))
void import(cli.href).then(({main}) => main(process.argv.slice(2)))

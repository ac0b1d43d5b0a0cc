// Loads the code of the cdk command, and then runs it with the arguments and variables that arrive on stdin.
const path = require('node:path'), { text } = require('node:stream/consumers');
const program = process.argv[1];
process.execArgv = []; // or the command's own children would run this script

try {
  require(path.join(program, '../../lib'));
} catch {
  // The command then loads its code itself, and reports whatever is wrong.
}

text(process.stdin).then((order) => {
  if (order === '') return; // holdfast has ended without one
  const { args, env } = JSON.parse(order);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv.splice(2, Infinity, ...args);
  require(program);
});

// Runs in Node before the CDK does. It only makes the CDK's template validator, which is WebAssembly, faster.
import v8 from 'node:v8';

// By default V8 optimizes far more of it than one synthesis can repay, and Node waits for that work before it exits.
v8.setFlagsFromString('--wasm-tiering-budget=400000000');

// As it starts, the validator grows its memory by over 100 MiB in small steps, and V8 answers many of those with a
// full garbage collection. After one large allocation it needs no such step. Pages that it never uses cost nothing.
const reserve = 256 << 20;
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(...args) {
    const instance = Reflect.construct(...args);
    const { wasmcompositeengine_new: isValidator, __wbindgen_malloc: allocate, __wbindgen_free: free } = instance.exports;
    if (isValidator && allocate?.length === 2 && free?.length === 3) {
      free(allocate(reserve, 1), reserve, 1);
    }
    return instance;
  },
});

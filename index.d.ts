/// <reference types="node" />
/// <reference lib="esnext.disposable" />

export * from './dist/index.js';

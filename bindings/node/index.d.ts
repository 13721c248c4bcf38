// The package's types. They have the names and meanings of gpu.js's, so that its TypeScript programs compile unchanged.
export * from './types/functions';
export * from './types/gpu';
export * from './types/kernel';
export * from './types/pipeline';
export * from './types/settings';
export * from './types/utils';
export * from './types/values';
export * from './weblas/index';
export * as weblas from './weblas/index';

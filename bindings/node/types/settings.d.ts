// The settings of a GPU and of a kernel.
import type { FunctionList, IFunction, IGPUNativeFunction } from './functions';
import type { Kernel } from './kernel';
import type { GPUVariableType, IConstants } from './values';

export type GPUMode = 'gpu' | 'cpu' | 'async' | 'dev';
/** The names of gpu.js's backends. */
export type GPUInternalMode = 'headlessgl' | 'webasm' | 'webgl' | 'webgl2' | 'webgpu';
export type Precision = 'single' | 'double' | 'unsigned';
export type Tactic = 'balanced' | 'precision' | 'speed';

export interface ITypesList {
  [name: string]: GPUVariableType;
}

export interface IKernelValueTypes extends ITypesList {}

export interface IGPUSettings {
  mode?: GPUMode | GPUInternalMode;
  /** The polykern backend to run on, such as 'vulkan' or 'cpu'. */
  backend?: string;
  /** Helpers for all its kernels. */
  functions?: Function[];
  nativeFunctions?: IGPUNativeFunction[];
  canvas?: object;
  context?: object;
}

export interface IKernelSettings {
  /** The number of cells on each axis, with x first. */
  output?: number[] | { x: number; y?: number; z?: number };
  constants?: object;
  constantTypes?: ITypesList;
  returnType?: GPUVariableType;
  precision?: Precision;
  /** A call gives a `Texture`, which stays on the device. */
  pipeline?: boolean;
  /** Each call gives a texture of its own. */
  immutable?: boolean;
  /** The kernel calls `this.color`, and `getPixels` gives the picture. */
  graphical?: boolean;
  /** A call gives a promise. */
  asyncMode?: boolean;
  dynamicArguments?: boolean;
  dynamicOutput?: boolean;
  /** A loop ends after this many iterations. Without it there is no limit. */
  loopMaxIterations?: number;
  /** Makes `Math.random` repeatable. */
  randomSeed?: number;
  strictIntegers?: boolean;
  nativeFunctions?: IGPUNativeFunction[];
  debug?: boolean;

  // These tune gpu.js's own backends.
  canvas?: any;
  context?: any;
  fixIntegerDivisionAccuracy?: boolean;
  onRequestFallback?: () => Kernel;
  optimizeFloatMemory?: boolean;
  pluginNames?: string[];
  poolSize?: number;
  useLegacyEncoder?: boolean;
}

/** What `createKernel` takes. */
export interface IGPUKernelSettings extends IKernelSettings {
  argumentTypes?: ITypesList | GPUVariableType[];
  functions?: Function[] | FunctionList;
  tactic?: Tactic;
  onRequestSwitchKernel?: Kernel;
}

/** What the constructor of `Kernel` takes. */
export interface IDirectKernelSettings extends IKernelSettings {
  argumentTypes?: string[];
  functions?: string[] | IFunction;
}

export interface IJSONSettings {
  output: number[];
  threadDim?: number[];
  argumentNames?: string[];
  /** Spelt as in gpu.js's types. */
  argumentsTypes: GPUVariableType;
  returnType: string;
  constants?: IConstants;
  pipeline?: boolean;
  pluginNames?: string[];
  tactic?: Tactic;
}

/** What `toJSON` gives, and `createKernel` takes back. */
export interface IKernelJSON {
  settings: IJSONSettings;
  functionNodes?: object;
}
